#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "core/recipes/hand_over.h"

namespace circlet::cli {
namespace {

class Firmware : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        arguments.required("-o,--output", path_,
                           "The array's file, NAME.c or NAME.cc; NAME.h and NAME_resolver.h go beside it");
        arguments.optional("--name", symbol_, "What the names in the code start with (default: NAME)");
        arguments.flag("--drop-unknown", dropUnknown_, "Write even if fields from a newer schema are lost");
        target_.declare(arguments, "tflite-micro");
    }

    Status run() override {
        Recipe recipe{.original = input_.open({.destination = Format::Tflite}),
                      .target = target_.given(),
                      .force = true,
                      .dropUnknown = dropUnknown_};
        planFirmware(recipe, path_, symbol_);
        writeAndReport(recipe);
        return Status::Success;
    }

private:
    ModelInput input_;
    TargetArgument target_;
    std::string path_;
    std::string symbol_;
    bool dropUnknown_ = false;
};

const Registration<Firmware>
    firmwareRegistration("firmware", "Write a model as a C array, with the resolver of its operators");

} // namespace
} // namespace circlet::cli
