#include "app/cli/data_arguments.h"
#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "core/base/text.h"
#include "core/edit/script/address.h"
#include "core/quantize/one_config.h"
#include "core/recipes/quantize_request.h"
#include "core/syntax/values.h"

namespace circlet::cli {
namespace {

std::string schemeChoices() {
    std::vector<std::string> names;
    for (const quantizer::Scheme& scheme : quantizer::allSchemes()) {
        names.emplace_back(scheme.name);
    }
    return joined(names, ", ");
}

/// Each is a reference of the edit script, or else a search.
std::string referencesOf(const std::vector<Arguments::Occurrence>& given, std::string_view option) {
    std::vector<std::string> references;
    for (const auto& [name, text] : given) {
        if (name == option) {
            references.push_back(script::looksLikeReference(text) ? text : "ops(" + text + ")");
        }
    }
    return joined(references, ",");
}

class QuantizeModel : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments, "Print the figures, and write nothing");
        target_.declare(arguments, TargetArgument::readerOfOutput);
        arguments.optional("--scheme", scheme_,
                           schemeChoices() + ". Without it, uint8 for ONE's tools and otherwise int8");
        data_.declare(arguments, "The samples to calibrate on");
        arguments.optional("--signature", request_.signature,
                           "The signature whose inputs --data holds. Without it, the first subgraph");
        arguments.repeated("--signature-data", repeated_, "KEY=PATH: the samples for another signature");
        arguments.optional("--method", method_,
                           "best (the default) tries what helps; minmax and percentile are plain and quick");
        arguments.optional("--percentile", request_.percentile,
                           "Of the samples' extremes, for the method percentile. The default is 99");
        arguments.optional("--granularity", granularity_,
                           "channel (the default) or layer: what has a scale of its own in weights");
        arguments.optional("--input-type", inputType_, "float32 (the default), int8, uint8 or int16");
        arguments.optional("--output-type", outputType_, "The same for the outputs");
        arguments.repeated("--16-bits", repeated_,
                           "A search for operators that get 16 bits, with those that they read from");
        arguments.repeated("--float", repeated_, "A search for operators that stay float");
        arguments.optional("--goal", goal_,
                           "Such as 35dB: raise the fewest precisions that give this signal to noise");
        arguments.optional("--config", request_.configPath,
                           "Take the precision of layers from ONE's configuration file");
        arguments.optional("--write-config", configToWrite_,
                           "Write the precisions that were chosen as such a file");
        arguments.flag("--allow-constant", request_.allowsConstant,
                       "Go on if the inputs or a layer had one value in all samples");
    }

    Status run() override {
        output_.requirePathOrDryRun();
        const auto isConfig = [&](const std::string& path) {
            return std::filesystem::weakly_canonical(std::filesystem::absolute(path)) ==
                   std::filesystem::weakly_canonical(std::filesystem::absolute(configToWrite_));
        };
        if (!configToWrite_.empty() &&
            (isConfig(input_.path) || (!output_.path.empty() && isConfig(output_.path)))) {
            fail<UsageError>("--write-config names the file of a model");
        }
        request_.data = data_.choice();
        parsedArgument([&] { readWords(); });
        std::string line =
            request_.line(referencesOf(repeated_, "--16-bits"), referencesOf(repeated_, "--float"));
        line += configToWrite_.empty() ? "" : " write-config " + inQuotes(configToWrite_);
        const std::optional<Target> target = target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        runLines(recipe, line);
        refuseAddedErrors(recipe);
        output_.finish(recipe);
        return Status::Success;
    }

private:
    void readWords() {
        request_.scheme = scheme_.empty() ? "" : quantizer::schemeNamed(scheme_).name;
        request_.method = quantizer::methodNamed(method_);
        request_.inputType = script::parseType(inputType_);
        request_.outputType = script::parseType(outputType_);
        if (!granularity_.empty()) {
            request_.byChannel = quantizer::parseGranularity(granularity_);
        }
        if (!goal_.empty()) {
            request_.goal = parseDecibels(goal_);
        }
        for (const auto& [option, text] : repeated_) {
            const std::size_t equals = text.find('=');
            if (option == "--signature-data" && equals == std::string::npos) {
                fail("--signature-data takes KEY=PATH, but is given {}", inQuotes(text));
            }
            if (option == "--signature-data") {
                request_.signatureData[text.substr(0, equals)] = text.substr(equals + 1);
            }
        }
    }

    ModelInput input_;
    ModelOutput output_;
    TargetArgument target_;
    DataArguments data_;
    QuantizeRequest request_;
    std::string scheme_;
    std::string method_ = "best";
    std::string granularity_;
    std::string inputType_ = "float32";
    std::string outputType_ = "float32";
    std::string goal_;
    std::string configToWrite_;
    std::vector<Arguments::Occurrence> repeated_;
};

const Registration<QuantizeModel>
    quantizeRegistration("quantize", "Quantise a float model, and say what accuracy that costs");

} // namespace
} // namespace circlet::cli
