#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/vector_arguments.h"
#include "core/recipes/hand_over.h"

namespace circlet::cli {
namespace {

class Pack : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required("-o,--output", output_.path, "The package to write: .nnpackage, .zip or FOLDER/");
        output_.declareFlags(arguments);
        vectors_.declare(arguments);
        target_.declare(arguments, "the reader of the model's format");
    }

    Status run() override {
        const VectorSource vectors = vectors_.given().value_or(VectorSource());
        Recipe recipe = output_.start(input_.open({.prefersWhole = true}), target_.given());
        recipe.model = output_.toWrite(recipe.model);
        recipe.force = true;
        planPackage(recipe, output_.path, vectors);
        writeAndReport(recipe);
        return Status::Success;
    }

private:
    ModelInput input_;
    ModelOutput output_;
    VectorArguments vectors_;
    TargetArgument target_;
};

const Registration<Pack> packRegistration("pack", "Write an nnpackage of a model with test vectors");

} // namespace
} // namespace circlet::cli
