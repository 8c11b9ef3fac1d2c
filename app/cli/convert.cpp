#include "app/cli/model_arguments.h"

namespace circlet::cli {
namespace {

class Convert : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments);
    }

    Status run() override {
        output_.save(input_.open());
        return Status::Success;
    }

private:
    ModelInput input_;
    ModelOutput output_;
};

const Registration<Convert> convertRegistration("convert",
                                                "Write a model as Circle, TFLite, JSON or an nnpackage");

} // namespace
} // namespace circlet::cli
