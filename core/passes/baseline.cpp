#include "core/passes/baseline.h"

#include "core/analysis/compare_values.h"
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/run/inputs.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

/// Of an output's largest magnitude.
constexpr double floatTolerance = 1e-4;
/// An output that should be all zeros has no magnitude to measure rounding against.
constexpr double noiseFloor = 1e-6;

/// The main subgraph and those that no operator calls. Throws if two runs would differ.
std::vector<int> entrySubgraphs(const Model& model) {
    std::vector<int> entries;
    std::vector<std::int64_t> called;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        entries.push_back(subgraph);
        for (const OpId id : model.operators(subgraph)) {
            if (hasTrait(model, id, Trait::Random)) {
                fail("{} gives other values at each run", model.typeName(id));
            }
            std::ranges::copy(calledSubgraphs(model.op(id)), std::back_inserter(called));
        }
    }
    std::erase_if(entries,
                  [&](int subgraph) { return subgraph != 0 && std::ranges::count(called, subgraph) > 0; });
    return entries;
}

std::vector<Array> inNewLayout(std::vector<Array> arrays, const std::vector<TensorId>& tensors,
                               const std::vector<TensorId>& channelsLast) {
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        if (std::ranges::count(channelsLast, tensors[index]) > 0) {
            arrays[index] = arrays[index].transposed({0, 2, 3, 1});
        }
    }
    return arrays;
}

struct OutputCheck {
    double deviation = 0;
    /// Empty if it is within the tolerance.
    std::string complaint;
};

OutputCheck checkOutput(const Tensor& tensor, const Array& expected, const Array& actual) {
    if (expected.type() != actual.type() || expected.shape() != actual.shape()) {
        return {1, fmt::format("became {} {}", nameOf(actual.type()), formatShape(actual.shape()))};
    }
    if (expected == actual) {
        return {};
    }
    if (expected.type() == TensorType::STRING) {
        return {1, "changed"};
    }
    Deviation deviation;
    deviation.add(expected, actual);
    const double oneStep = tensor.isQuantized() ? 1 : 0;
    const double allowed =
        isFloat(expected.type()) ? floatTolerance * deviation.magnitude() + noiseFloor : oneStep;
    OutputCheck check{deviation.maxError() / std::max(deviation.magnitude(), noiseFloor)};
    if (deviation.maxError() > allowed) {
        check.complaint = fmt::format("moved by {:.3g}, where its values reach {:.3g}", deviation.maxError(),
                                      deviation.magnitude());
    }
    return check;
}

} // namespace

Baseline::Baseline(Model original, const OptimizeOptions& options)
    : original_(std::move(original)), options_(options) {}

RunOptions Baseline::runOptions() const {
    return {.referenceKernels = referenceKernels_, .progress = options_.progress};
}

void Baseline::runOriginal() {
    for (Entry& entry : entries_) {
        entry.expected = Interpreter(original_, entry.point, runOptions()).run(entry.inputs).outputs;
    }
}

void Baseline::prepare() {
    prepared_ = true;
    if (!options_.compare) {
        whyNot_ = "the comparison is turned off";
        return;
    }
    try {
        for (const int subgraph : entrySubgraphs(original_)) {
            const EntryPoint point = EntryPoint::ofSubgraph(original_, subgraph);
            entries_.push_back({point, randomInputs(original_, point, options_.seed)});
        }
        runOriginal();
    } catch (const Error& error) {
        whyNot_ = error.what();
    }
}

Baseline::Verdict Baseline::measure(const Model& model, const std::vector<TensorId>& channelsLast) const {
    double worst = 0;
    for (const Entry& entry : entries_) {
        const EntryPoint& point = entry.point;
        const std::vector<Array> expected = inNewLayout(entry.expected, point.outputs, channelsLast);
        const std::vector<Array> actual = Interpreter(model, point, runOptions())
                                              .run(inNewLayout(entry.inputs, point.inputs, channelsLast))
                                              .outputs;
        for (std::size_t index = 0; index < expected.size(); ++index) {
            const OutputCheck check =
                checkOutput(model.tensor(point.outputs[index]), expected[index], actual.at(index));
            worst = std::max(worst, check.deviation);
            if (!check.complaint.empty()) {
                return {worst,
                        fmt::format("output {} {}", inQuotes(point.outputNames[index]), check.complaint)};
            }
        }
    }
    return {worst};
}

Baseline::Verdict Baseline::compare(const Model& model, const std::vector<TensorId>& channelsLast) {
    if (!prepared_) {
        prepare();
    }
    if (!whyNot_.empty()) {
        return {};
    }
    try {
        Verdict verdict = measure(model, channelsLast);
        if (!verdict.failure.empty() && !referenceKernels_) {
            // The fast kernels lose NaN and round in their own way, so a change of kernel alone can move an
            // output. The plain ones have the last word.
            referenceKernels_ = true;
            runOriginal();
            verdict = measure(model, channelsLast);
        }
        return verdict;
    } catch (const Error& error) {
        return {.failure = fmt::format("the model no longer runs: {}", error.what())};
    }
}

} // namespace circlet::passes
