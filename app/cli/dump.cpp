#include "app/cli/model_arguments.h"
#include "app/cli/terminal.h"
#include "core/formats/model_json.h"
#include "core/reports/model_text.h"
#include "core/reports/tables.h"

namespace circlet::cli {
namespace {

class Dump : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.flag("--json", json_, "Every field and all weights, in the form that convert reads back");
        arguments.optional("--csv", table_, "A table of the operators or the tensors");
    }

    Status run() override {
        if (!table_.empty()) {
            print(ObjectTable(input_.open(), tableKind()).csv());
        } else if (json_) {
            printJson(input_.open(), print);
        } else {
            printModelText(input_.open(), printLine);
        }
        return Status::Success;
    }

private:
    ObjectTable::Kind tableKind() const {
        if (json_ || (table_ != "operators" && table_ != "tensors")) {
            fail<UsageError>("--csv takes operators or tensors, and does not go with --json");
        }
        return table_ == "operators" ? ObjectTable::Kind::Operators : ObjectTable::Kind::Tensors;
    }

    ModelInput input_;
    std::string table_;
    bool json_ = false;
};

const Registration<Dump> dumpRegistration("dump", "Print everything in a model");

} // namespace
} // namespace circlet::cli
