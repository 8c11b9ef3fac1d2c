#include "core/passes/baseline.h"

#include "core/analysis/compare_values.h"
#include "core/analysis/drift.h"
#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/ops/definition.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::passes {
namespace {

void requireNoChance(const Model& model) {
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            if (hasTrait(model, id, Trait::Random)) {
                fail("{} gives other values at each run", model.typeName(id));
            }
        }
    }
}

std::vector<Array> inNewLayout(std::vector<Array> arrays, const std::vector<TensorId>& tensors,
                               const std::vector<TensorId>& channelsLast) {
    for (std::size_t index = 0; index < arrays.size(); ++index) {
        if (std::ranges::count(channelsLast, tensors[index % tensors.size()]) > 0) {
            arrays[index] = arrays[index].transposed({0, 2, 3, 1});
        }
    }
    return arrays;
}

} // namespace

Baseline::Baseline(Model original, const OptimizeOptions& options)
    : original_(std::move(original)), options_(options) {}

RunOptions Baseline::runOptions() const {
    return {.referenceKernels = referenceKernels_,
            .memoryLimit = options_.memoryLimit,
            .progress = options_.progress};
}

void Baseline::note(std::string text) {
    if (!text.empty() && std::ranges::count(notes_, text) == 0) {
        notes_.push_back(std::move(text));
    }
}

std::vector<Array> Baseline::outputsOf(const Model& model, const EntryPoint& point,
                                       const std::vector<Array>& inputs) const {
    Interpreter interpreter(model, point, runOptions());
    std::vector<Array> outputs = interpreter.run(inputs).outputs;
    if (callsTwice_) {
        std::ranges::move(interpreter.run(inputs).outputs, std::back_inserter(outputs));
    }
    return outputs;
}

void Baseline::addTrials(int subgraph) {
    const EntryPoint point = EntryPoint::ofSubgraph(original_, subgraph);
    const std::size_t first = trials_.size();
    note(tryTwoSizes(original_, point, options_.seed, [&](const std::vector<Array>& inputs) {
        trials_.push_back({point, inputs, outputsOf(original_, point, inputs),
                           trials_.size() == first ? "" : " " + describeSizes(inputs)});
    }));
}

void Baseline::prepare() {
    prepared_ = true;
    if (!options_.compare) {
        whyNot_ = "the comparison is turned off";
        return;
    }
    try {
        requireNoChance(original_);
        callsTwice_ = keepsState(original_);
        for (const int subgraph : entrySubgraphs(original_)) {
            addTrials(subgraph);
        }
    } catch (const Error& error) {
        whyNot_ = error.what();
        notes_.clear();
    }
}

Baseline::Measure Baseline::measure(const Model& model, const Trial& trial,
                                    const std::vector<TensorId>& channelsLast) const {
    const EntryPoint& point = trial.point;
    const std::vector<Array> expected = inNewLayout(trial.expected, point.outputs, channelsLast);
    const std::vector<Array> actual =
        outputsOf(model, point, inNewLayout(trial.inputs, point.inputs, channelsLast));
    Measure result;
    for (std::size_t index = 0; index < expected.size(); ++index) {
        const std::size_t output = index % point.outputs.size();
        const Observed before = Observed::in(original_, point.outputs[output], expected[index]);
        const Observed after = Observed::in(model, point.outputs[output], actual.at(index));
        Judgement judgement = expected[index].type() == actual[index].type()
                                  ? judgeValues(before, after)
                                  : Judgement{Agreement::Differs, "it is " + nameOf(actual[index].type())};
        if (judgement.agreement == Agreement::Equal) {
            continue;
        }
        Deviation deviation;
        deviation.add(before.values, after.values);
        result.deviation = std::max(result.deviation, std::min(deviation.relativeError(), 1.0));
        judgement.reason = fmt::format(
            "output {} moved by {:.3g}{}{}: {}", inQuotes(point.outputNames[output]), deviation.maxError(),
            output == index ? "" : " in a second call", trial.sizes, judgement.reason);
        result.judgement.add(std::move(judgement));
    }
    return result;
}

Baseline::Measure Baseline::measureClosely(const Model& model, const Trial& trial,
                                           const std::vector<TensorId>& channelsLast) {
    Measure result = measure(model, trial, channelsLast);
    if (result.judgement.agreement == Agreement::Differs && !referenceKernels_) {
        // The fast kernels lose NaN and round in their own way, so a change of kernel alone can move an
        // output. The plain ones have the last word.
        referenceKernels_ = true;
        for (Trial& each : trials_) {
            each.expected = outputsOf(original_, each.point, each.inputs);
        }
        result = measure(model, trial, channelsLast);
    }
    if (result.judgement.agreement == Agreement::Differs && channelsLast.empty() && canDrift(original_)) {
        const CompareOptions options{.samples = SampleStream::of({trial.inputs}),
                                     .subgraph = trial.point.subgraph,
                                     .run = runOptions()};
        if (compareValues(original_, model, options).judgement.agreement == Agreement::ByOperator) {
            note("Rounding adds up in this quantised model, so each operator was judged on the same inputs.");
            result.judgement = {Agreement::ByOperator};
        }
    }
    return result;
}

Baseline::Verdict Baseline::compare(const Model& model, const std::vector<TensorId>& channelsLast) {
    if (!prepared_) {
        prepare();
    }
    if (!whyNot_.empty()) {
        return {};
    }
    Measure worst;
    for (const Trial& trial : trials_) {
        try {
            Measure result = measureClosely(model, trial, channelsLast);
            worst.deviation = std::max(worst.deviation, result.deviation);
            worst.judgement.add(std::move(result.judgement));
        } catch (const Error& error) {
            return {.failure = fmt::format("the model no longer runs{}: {}", trial.sizes, error.what())};
        }
        if (worst.judgement.agreement == Agreement::Differs) {
            return {worst.deviation, worst.judgement.reason};
        }
    }
    if (worst.judgement.agreement == Agreement::Unsure) {
        note(fmt::format("The comparison cannot tell: {}.", worst.judgement.reason));
        return {};
    }
    return {worst.deviation};
}

} // namespace circlet::passes
