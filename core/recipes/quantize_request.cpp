#include "core/recipes/quantize_request.h"

#include "core/analysis/trials.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/quantize/first_plan.h"
#include "core/quantize/one_config.h"
#include "core/recipes/data_arguments.h"
#include "core/syntax/values.h"

namespace circlet {

double parseDecibels(std::string_view text) {
    const std::string lower = lowercased(trimmed(text));
    const std::optional<double> decibels =
        parseDouble(lower.ends_with("db") ? lower.substr(0, lower.size() - 2) : lower);
    if (!decibels || !std::isfinite(*decibels) || *decibels <= 0) {
        fail("expected a signal to noise above 0, such as 35dB, but found {}", script::shown(text));
    }
    return *decibels;
}

QuantizeRequest QuantizeRequest::takeFrom(EditCall& call) {
    QuantizeRequest request{.data = takeDataChoice(call)};
    for (const Signature& signature : call.model().info().signatures) {
        if (const auto path = call.namedPath("data." + signature.key)) {
            request.signatureData[signature.key] = *path;
        }
    }
    request.signature = script::parseText(call.named("signature").value_or(""));
    request.method = quantizer::methodNamed(call.named("method").value_or("best"));
    if (const auto text = call.named("percentile")) {
        request.percentile = script::parseArray(TensorType::FLOAT64, {}, *text).real(0);
    }
    if (const auto text = call.named("granularity")) {
        request.byChannel = quantizer::parseGranularity(*text);
    }
    request.allowsConstant = call.flag("allow-constant");
    request.configPath = call.namedPath("config").value_or("");
    if (const auto text = call.named("goal")) {
        request.goal = parseDecibels(*text);
    }
    request.inputType = script::parseType(call.named("input-type").value_or("FLOAT32"));
    request.outputType = script::parseType(call.named("output-type").value_or("FLOAT32"));
    return request;
}

std::string QuantizeRequest::line(std::string_view wide, std::string_view floats) const {
    std::vector<std::string> words{"quantize", scheme, dataArgumentsText(data)};
    const auto add = [&](bool isSet, std::string_view name, std::string_view value) {
        words.push_back(isSet ? fmt::format("{}{}", name, value) : "");
    };
    add(!signature.empty(), "signature=", inQuotes(signature));
    for (const auto& [key, path] : signatureData) {
        add(true, "data." + key + "=", inQuotes(path));
    }
    add(method != quantizer::Method::Best, "method=", nameOf(method));
    add(percentile.has_value(), "percentile=", formatNumber(percentile.value_or(0)));
    add(byChannel.has_value(), "granularity=", byChannel.value_or(true) ? "channel" : "layer");
    add(allowsConstant, "allow-constant", "");
    add(!configPath.empty(), "config=", inQuotes(configPath));
    add(goal.has_value(), "goal=", formatNumber(goal.value_or(0)) + "dB");
    add(inputType != TensorType::FLOAT32, "input-type=", nameOf(inputType));
    add(outputType != TensorType::FLOAT32, "output-type=", nameOf(outputType));
    add(!wide.empty(), "16-bits ", wide);
    add(!floats.empty(), "float ", floats);
    std::erase(words, "");
    return joined(words, " ");
}

std::pair<quantizer::StudyOptions, quantizer::Wishes> QuantizeRequest::open(const Model& model,
                                                                            Target target) const {
    using namespace quantizer;
    if (percentile && method != Method::Percentile) {
        fail("a percentile goes with the method percentile");
    }
    const OneConfig config =
        configPath.empty() ? OneConfig() : parseOneConfig(model, readFile(configPath), configPath);
    const Scheme* unnamed = config.scheme != nullptr ? config.scheme : &defaultScheme(target, model.format());
    StudyOptions options{.scheme = scheme.empty() ? unnamed : &schemeNamed(scheme),
                         .target = target,
                         .method = method,
                         .byChannel = byChannel.value_or(config.byChannel.value_or(true)),
                         .allowsConstant = allowsConstant,
                         .explains = goal.has_value()};
    options.percentile = percentile.value_or(options.percentile);
    refuseQuantized(model, *options.scheme);
    std::map<std::string, std::string> paths = signatureData;
    if (!data.path.empty()) {
        paths[signature] = data.path;
    }
    for (const auto& [key, path] : paths) {
        options.data.push_back({key, openSamples(model, chosenEntry(model, key, 0), path, data.options)});
    }
    return {options,
            {.exact = config.layers, .goal = goal, .inputType = inputType, .outputType = outputType}};
}

} // namespace circlet
