#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/edit/command.h"
#include "core/verify/repair.h"
#include "core/verify/report.h"

namespace circlet::cli {
namespace {

class FixModel : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments, false);
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.flag("--dry-run", dryRun_, "Print the fixes as an edit script, and write nothing");
    }

    Status run() override {
        if (output_.path.empty() && !dryRun_) {
            fail<UsageError>("give -o OUT, or --dry-run");
        }
        const std::optional<Target> target = target_.given();
        const Model model = input_.open();
        const Repair repair = applySafeFixes(verify(model, target.value_or(output_.reader(model))));
        CheckedSave result{.verification = repair.verification};
        if (dryRun_) {
            print(scriptText(repair.script));
        } else {
            result = output_.write(model, repair.verification.model(), target);
        }
        report(repair, result);
        return result.verification.counts().errors == 0 ? Status::Success : Status::Failure;
    }

private:
    void report(const Repair& repair, const CheckedSave& result) const {
        const auto say = dryRun_ ? printMessage : printLine;
        for (const AppliedFix& fix : repair.applied) {
            say(fmt::format("{} {}: {}", dryRun_ ? "can fix" : "fixed", fix.place, fix.title));
        }
        for (const AppliedFix& fix : repair.skipped) {
            say(fmt::format("skipped {}: {}", fix.place, fix.title));
        }
        FileReport rest{.path = dryRun_ ? input_.path + " once fixed" : output_.path,
                        .verification = result.verification};
        const auto isError = [](const Diagnostic& diagnostic) {
            return diagnostic.severity == Severity::Error;
        };
        std::ranges::copy_if(result.verification.diagnostics(), std::back_inserter(rest.diagnostics),
                             isError);
        std::ranges::remove_copy_if(result.added, std::back_inserter(rest.diagnostics), isError);
        say(trimmed(ReportWriter::text(useColor() && !dryRun_)->add(rest)));
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    bool dryRun_ = false;
};

const Registration<FixModel> fixRegistration("fix",
                                             "Apply every fix that cannot change what a model computes");

} // namespace
} // namespace circlet::cli
