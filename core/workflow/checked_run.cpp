#include "core/workflow/checked_run.h"

#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/verify/verify.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace circlet {
namespace {

constexpr double floatTolerance = 1e-4;
constexpr double leastCosine = 0.99;

struct QuantizationUse {
    std::int64_t operators = 0;
    std::set<TensorType> types;
};

/// An operator counts if it rounds what it gives, or what it takes to meet quantised weights.
QuantizationUse quantizationUseOf(const Model& model) {
    QuantizationUse use;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            for (const TensorId tensor : {model.op(id).output(), model.op(id).input(1)}) {
                if (model.contains(tensor) && holdsQuantizedValues(model.tensor(tensor))) {
                    ++use.operators;
                    use.types.insert(model.tensor(tensor).type);
                    break;
                }
            }
        }
    }
    return use;
}

OutputCheck checkOutput(const Tensor& tensor, const Array& output, const Array& recorded,
                        std::optional<double> tolerance, bool roundingAddsUp) {
    const bool quantized = holdsQuantizedValues(tensor);
    const bool comparable = recorded.type() == output.type() ||
                            (isFloat(recorded.type()) && (quantized || isFloat(output.type())));
    if (!comparable || (recorded.shape() != output.shape() && (recorded.size() != 1 || output.size() != 1))) {
        return {false, fmt::format("differs: {} {} was recorded", nameOf(recorded.type()),
                                   formatShape(recorded.shape()))};
    }
    Deviation deviation;
    deviation.add(isFloat(recorded.type()) ? recorded : realValuesOf(tensor, recorded),
                  realValuesOf(tensor, output));
    if (deviation.maxError() == 0) {
        return {true, "matches exactly"};
    }
    const bool exact = !quantized && !isFloat(output.type());
    const double steps = quantized ? deviation.maxError() / std::ranges::max(tensor.quantization->scale) : 0;
    const bool close = quantized && !tolerance
                           ? steps < 1.01
                           : deviation.relativeError() <= tolerance.value_or(floatTolerance);
    const bool matches =
        !exact && (close || (roundingAddsUp && !tolerance && deviation.cosine() >= leastCosine));
    return {matches, fmt::format("{}: largest error {:.3g}{}, cosine {:.6f}", matches ? "matches" : "differs",
                                 deviation.maxError(),
                                 quantized ? fmt::format(" ({:.3g} step{})", steps,
                                                         std::abs(steps - 1) < 0.001 ? "" : "s")
                                           : "",
                                 deviation.cosine())};
}

std::optional<RunError> whyNotRunnable(const Model& model, std::string_view subject,
                                       const Progress& progress) {
    const std::vector<Diagnostic> errors = blockingErrors(model, progress);
    if (errors.empty()) {
        return std::nullopt;
    }
    const Diagnostic& first = errors.front();
    return RunError(
        fmt::format("{} cannot run, since it has {}: {} [{}], at {}", subject,
                    errors.size() == 1 ? "an error" : counted(std::ssize(errors), "error") + ", first",
                    first.message, first.code, describePlace(model, first.place)),
        first.place.op);
}

} // namespace

void requireRunnable(const Model& model, const Progress& progress) {
    if (const auto error = whyNotRunnable(model, "the model", progress)) {
        throw RunError(*error);
    }
}

RunResult checkedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                     const RunOptions& options) {
    requireRunnable(model, options.progress);
    Interpreter interpreter(model, entry, options);
    if (RunResult first = interpreter.run(inputs); !options.profile || first.seconds > 0.5) {
        return first;
    }
    interpreter.resetVariables();
    return interpreter.run(inputs);
}

ValueComparison checkedComparison(const Model& a, const Model& b, const CompareOptions& options) {
    for (const auto& [model, subject] :
         {std::pair(&a, "the first model"), std::pair(&b, "the second model")}) {
        if (const auto error = whyNotRunnable(*model, subject, options.run.progress)) {
            fail("{}", error->what());
        }
    }
    return compareValues(a, b, options);
}

bool differInQuantization(const Model& a, const Model& b) {
    return quantizationUseOf(a).types != quantizationUseOf(b).types;
}

std::vector<OutputCheck> checkOutputs(const Model& model, const EntryPoint& entry,
                                      const std::vector<Array>& outputs, const std::vector<Array>& recorded,
                                      std::optional<double> tolerance) {
    const bool roundingAddsUp = quantizationUseOf(model).operators > 1;
    std::vector<OutputCheck> checks(outputs.size());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        checks[index] = checkOutput(model.tensor(entry.outputs.at(index)), outputs[index], recorded.at(index),
                                    tolerance, roundingAddsUp);
    }
    return checks;
}

} // namespace circlet
