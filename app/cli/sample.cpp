#include "app/cli/model_arguments.h"
#include "core/base/text.h"
#include "core/builder/samples.h"

namespace circlet::cli {
namespace {

class Sample : public Command {
public:
    void declare(Arguments& arguments) override {
        arguments.required("NAME", name_, "mobilenet, mobilenet-int8, transformer or broken");
        output_.declare(arguments);
    }

    Status run() override {
        Recipe recipe = output_.start(make());
        planSave(recipe, recipe.model, output_.path, false);
        writeAndReport(recipe);
        return Status::Success;
    }

private:
    Model make() const {
        constexpr std::int64_t transformerOperators = 400;
        if (name_ == "mobilenet" || name_ == "mobilenet-int8") {
            return sampleMobileNet({.quantized = name_ != "mobilenet"});
        }
        if (name_ == "transformer") {
            return sampleTransformer(transformerOperators);
        }
        if (name_ != "broken") {
            fail<UsageError>(
                "there is no sample {}; there are mobilenet, mobilenet-int8, transformer and broken",
                inQuotes(name_));
        }
        return sampleBrokenModel();
    }

    std::string name_;
    ModelOutput output_;
};

const Registration<Sample> sampleRegistration("sample", "Write a generated model to try Circlet on");

} // namespace
} // namespace circlet::cli
