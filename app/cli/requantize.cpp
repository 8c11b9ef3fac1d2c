#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "core/base/text.h"

namespace circlet::cli {
namespace {

class RequantizeModel : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments);
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.required("--to", to_, "int8, uint8 or float");
    }

    Status run() override {
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        runLines(recipe, "requantize-model " + inQuotes(to_));
        refuseAddedErrors(recipe);
        output_.finish(recipe);
        return Status::Success;
    }

private:
    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    std::string to_;
};

const Registration<RequantizeModel>
    requantizeRegistration("requantize",
                           "Turn an int8 model into a uint8 one, the reverse, or either back into float");

} // namespace
} // namespace circlet::cli
