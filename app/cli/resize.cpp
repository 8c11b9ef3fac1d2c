#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/script/names.h"

namespace circlet::cli {
namespace {

/// NAME_OR_INDEX=SHAPE as two arguments of the script's `resize`. A model with one input needs no name.
std::string resizeArguments(const Model& model, const std::string& request) {
    const std::vector<TensorId>& inputs = model.subgraph(0).inputs;
    const auto [input, shape] = shapeRequest(request);
    if (!input && inputs.size() != 1) {
        fail<UsageError>("--input takes NAME_OR_INDEX=SHAPE, not {}", inQuotes(request));
    }
    const TensorId id = tensorArgument(model, input.value_or("0"), inputs);
    return fmt::format(" {} {}", objectName(model, Object::of(id)), script::shapeArgument(shape));
}

class Resize : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments);
        arguments.required("--input", requests_, "NAME_OR_INDEX=1x128x128x3; ? makes a dimension dynamic");
        arguments.optional("--assume", answers_, "'OPERATOR READING', as an \"assumes\" line offers it");
        arguments.flag("--force", force_, "Write the model even if the new sizes add errors");
    }

    Status run() override {
        const Model model = input_.open();
        std::string line = "resize";
        for (const std::string& request : requests_) {
            line += resizeArguments(model, request);
        }
        for (const std::string& answer : answers_) {
            if (split(trimmed(answer), ' ').size() < 2 || answer.find_first_of("\r\n") != std::string::npos) {
                fail<UsageError>("--assume takes an operator and a reading, such as 'op:3 dim1=15', not {}",
                                 inQuotes(answer));
            }
            line += " assume " + answer;
        }
        Recipe recipe = output_.start(model);
        recipe.force = force_;
        const Model resized = runLines(recipe, line).model;
        refuseAddedErrors(recipe);
        output_.finish(recipe);
        for (const TensorId id : resized.subgraph(0).outputs) {
            if (const Tensor* tensor = resized.findTensor(id)) {
                printLine(fmt::format("output {}: {}", inQuotes(tensor->name), formatShape(tensor->dims())));
            }
        }
        return Status::Success;
    }

private:
    ModelInput input_;
    ModelOutput output_;
    std::vector<std::string> requests_;
    std::vector<std::string> answers_;
    bool force_ = false;
};

const Registration<Resize> resizeRegistration("resize", "Change the shapes of inputs, and all that follows");

} // namespace
} // namespace circlet::cli
