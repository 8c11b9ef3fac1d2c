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
        target_.declare(arguments);
        arguments.flag("--dry-run", dryRun_, "Print the fixes as an edit script, and write nothing");
    }

    Status run() override {
        if (output_.path.empty() && !dryRun_) {
            fail<UsageError>("give -o OUT, or --dry-run");
        }
        const Target target = target_.get();
        const Repair repair = applySafeFixes(verify(input_.open(), target));
        const Verification& result = repair.verification;
        if (dryRun_) {
            print(scriptText(repair.script));
        } else {
            output_.save(result.model());
        }
        report(repair);
        return result.counts().errors == 0 ? Status::Success : Status::Failure;
    }

private:
    void report(const Repair& repair) const {
        const auto say = dryRun_ ? printMessage : printLine;
        for (const AppliedFix& fix : repair.applied) {
            say(fmt::format("{} {}: {}", dryRun_ ? "can fix" : "fixed", fix.place, fix.title));
        }
        for (const AppliedFix& fix : repair.skipped) {
            say(fmt::format("skipped {}: {}", fix.place, fix.title));
        }
        FileReport rest{.path = dryRun_ ? input_.path + " once fixed" : output_.path,
                        .verification = repair.verification};
        std::ranges::copy_if(
            repair.verification.diagnostics(), std::back_inserter(rest.diagnostics),
            [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::Error; });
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
