#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "core/base/text.h"

namespace circlet::cli {
namespace {

class Convert : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments);
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.repeated(
            "--input", shapes_,
            "NAME_OR_INDEX=1x3x224x224 fixes the dynamic sizes of a .pt2 or .onnx before it is lowered");
        arguments.repeated(
            "--bind", bindings_,
            "NAME=FILE makes an input of a .pt2 or .onnx a constant, from a .npy, .npz or .pb");
        arguments.flag(
            "--raw", raw_,
            "Leave a .pt2 or .onnx as it is lowered, without the clean-up, layout and fusion passes");
        arguments.flag("--compare", compare_,
                       "Compare the outputs before and after those passes even if the model is large");
        arguments.flag("--no-compare", noCompare_, "Verify those passes, but do not run the model");
    }

    Status run() override {
        if (compare_ && noCompare_) {
            fail<UsageError>("give --compare or --no-compare, not both");
        }
        const bool toTflite = kindToSave(Model(), output_.path) == FileKind::Tflite;
        const Model model =
            input_.open({.boundInputs = boundInputs(),
                         .raw = raw_,
                         .destination = toTflite ? Format::Tflite : Format::Circle,
                         .comparePasses = compare_ || noCompare_ ? std::optional(compare_) : std::nullopt,
                         .choices = {.inputShapes = inputShapes(), .target = target_.given()}});
        Recipe recipe = output_.start(model, target_.given());
        output_.finish(recipe);
        return Status::Success;
    }

private:
    std::map<std::string, Array> boundInputs() const {
        std::map<std::string, Array> values;
        for (const Arguments::Occurrence& binding : bindings_) {
            const std::size_t equals = binding.value.find('=');
            const std::string name = binding.value.substr(0, equals);
            if (equals == std::string::npos || values.contains(name)) {
                fail<UsageError>("--bind takes NAME=FILE, once for each name; {} is not that",
                                 inQuotes(binding.value));
            }
            values[name] = readValueToBind(name, binding.value.substr(equals + 1));
        }
        return values;
    }

    std::map<std::string, Shape> inputShapes() const {
        std::map<std::string, Shape> shapes;
        for (const Arguments::Occurrence& request : shapes_) {
            const auto [input, shape] = shapeRequest(request.value);
            if (!shapes.emplace(input.value_or("0"), shape).second) {
                fail<UsageError>("--input gives {} two shapes", inQuotes(input.value_or("0")));
            }
        }
        return shapes;
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    std::vector<Arguments::Occurrence> shapes_;
    std::vector<Arguments::Occurrence> bindings_;
    bool raw_ = false;
    bool compare_ = false;
    bool noCompare_ = false;
};

const Registration<Convert> convertRegistration("convert",
                                                "Write a model as Circle, TFLite, JSON or an nnpackage");

} // namespace
} // namespace circlet::cli
