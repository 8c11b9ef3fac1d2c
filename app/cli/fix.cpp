#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/verify/report.h"

namespace circlet::cli {
namespace {

class FixModel : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments, "Print the fixes as an edit script, and write nothing");
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.flag("--choose", choose_,
                       "Also take the best choice, where a run shows that the outputs stay");
    }

    Status run() override {
        output_.requirePathOrDryRun();
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        runLines(recipe, choose_ ? "fix choose" : "fix");
        const CheckedSave result =
            output_.dryRun
                ? CheckedSave{.verification = verify(
                                  recipe.model, target.value_or(recipe.defaultTarget.value_or(Target::Luci)))}
                : planSave(recipe, recipe.model, output_.path, output_.dropUnknown);
        writeAndReport(recipe);
        reportWhatIsLeft(result);
        return result.verification.counts().errors == 0 ? Status::Success : Status::Failure;
    }

private:
    void reportWhatIsLeft(const CheckedSave& result) const {
        const auto say = output_.dryRun ? printMessage : printLine;
        FileReport rest{.path = output_.dryRun ? input_.path + " once fixed" : output_.path,
                        .verification = result.verification};
        const auto isError = [](const Diagnostic& diagnostic) {
            return diagnostic.severity == Severity::Error;
        };
        std::ranges::copy_if(result.verification.diagnostics(), std::back_inserter(rest.diagnostics),
                             isError);
        std::ranges::remove_copy_if(result.added, std::back_inserter(rest.diagnostics), isError);
        say(trimmed(ReportWriter::text(useColor() && !output_.dryRun)->add(rest)));
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    bool choose_ = false;
};

const Registration<FixModel> fixRegistration("fix",
                                             "Apply every fix that cannot change what a model computes");

} // namespace
} // namespace circlet::cli
