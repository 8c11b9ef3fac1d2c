#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/formats/model_json.h"
#include "core/workflow/model_text.h"

namespace circlet::cli {
namespace {

class Dump : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.flag("--json", json_, "Every field and all weights, in the form that convert reads back");
    }

    Status run() override {
        if (json_) {
            printJson(input_.open(), print);
        } else {
            printModelText(input_.open(), printLine);
        }
        return Status::Success;
    }

private:
    ModelInput input_;
    bool json_ = false;
};

const Registration<Dump> dumpRegistration("dump", "Print everything in a model");

} // namespace
} // namespace circlet::cli
