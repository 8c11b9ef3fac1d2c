#include "core/analysis/drift.h"

#include "core/analysis/own_error.h"
#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/model/object.h"
#include "core/run/fast/families.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace circlet {
namespace {

/// Of an output's largest magnitude.
constexpr double farthestDrift = 0.125;
constexpr double usualDrift = 0.01;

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

RecordedOutput judgeOutput(const RecordedRun& run, std::size_t index, const Array& output) {
    const TensorId id = run.entry.outputs.at(index);
    const Array& recorded = run.recorded.at(index);
    const Observed actual = Observed::in(run.model, id, output);
    if (recorded.type() != output.type() && (!isFloat(recorded.type()) || !isFloat(actual.values.type()))) {
        return {{Agreement::Differs,
                 fmt::format("{} {} was recorded", nameOf(recorded.type()), formatShape(recorded.shape()))}};
    }
    const Observed expected{isFloat(recorded.type()) ? recorded
                                                     : realValuesOf(run.model.tensor(id), recorded)};
    RecordedOutput result{judgeValues(expected, actual, run.tolerance)};
    result.deviation.add(expected.values, actual.values);
    return result;
}

/// A float operator with quantised weights rounds its input, where one value may fall either way.
bool roundsItsInput(const Model& model, const Operator& op) {
    return model.contains(op.input(1)) && holdsQuantizedValues(model.tensor(op.input(1))) &&
           isFloat(model.tensor(op.output()).type);
}

struct Unconfirmed {
    /// None if every operator agrees.
    OpId op;
    /// Empty unless it ran on nothing but given tensors, and gave other values.
    std::string disagreement;
};

/// Runs the reference kernel of each operator on the given tensors, and holds it to the given result.
Unconfirmed firstUnconfirmed(const RecordedRun& run, const RunResult& given) {
    const Model& model = run.model;
    analysis::Origins itself;
    for (const auto& [id, values] : given.tensors) {
        itself[id] = id;
    }
    const analysis::PairedRun paired(model, model, itself, given);
    const auto isGiven = [&](TensorId id) {
        return id.isNone() || model.isConstant(id) || itself.contains(id);
    };
    for (const OpId id : model.operators(run.entry.subgraph)) {
        run.options.progress.checkCancelled();
        for (const TensorId output : model.op(id).outputs | std::views::filter([&](TensorId each) {
                                         return itself.contains(each);
                                     })) {
            const auto alone = paired.computeAlone(output);
            if (!alone) {
                return {id};
            }
            const Judgement judgement = judgeValues(Observed::in(model, output, given.tensors.at(output)),
                                                    Observed::in(model, output, *alone));
            if (!judgement.agrees()) {
                const bool isSure = judgement.agreement == Agreement::Differs &&
                                    !roundsItsInput(model, model.op(id)) &&
                                    std::ranges::all_of(model.op(id).inputs, isGiven);
                return {id, isSure ? judgement.reason : ""};
            }
        }
    }
    return {};
}

std::string labelOf(const Model& model, OpId id) {
    return objectName(model, Object::of(id)) + " " + printable(model.typeName(id));
}

/// False if the recorded tensors are too few to settle it.
bool judgeOnRecordedTensors(const RecordedRun& run, std::vector<RecordedOutput>& results) {
    RunResult given{.tensors = run.recordedTensors};
    for (std::size_t index = 0; index < run.inputs.size(); ++index) {
        given.tensors[run.entry.inputs[index]] = run.inputs[index];
    }
    for (std::size_t index = 0; index < run.outputs.size(); ++index) {
        if (run.recorded[index].type() != run.outputs[index].type() ||
            run.recorded[index].shape() != run.outputs[index].shape()) {
            return false;
        }
        given.tensors[run.entry.outputs[index]] = run.recorded[index];
    }
    const Unconfirmed found = firstUnconfirmed(run, given);
    if (found.op.valid() && found.disagreement.empty()) {
        return false;
    }
    for (RecordedOutput& each : results) {
        if (const double step = each.judgement.commonStep; !each.judgement.agrees()) {
            each.judgement =
                found.op.valid()
                    ? Judgement{Agreement::Differs,
                                fmt::format("{} is the first to differ on the recorded tensors: {}",
                                            labelOf(run.model, found.op), found.disagreement)}
                    : driftedByRounding(each.deviation, "each operator agrees on the recorded tensors");
            each.judgement.commonStep = step;
        }
    }
    return true;
}

RunResult runAgain(const RecordedRun& run, bool referenceKernels) {
    RunOptions options = run.options;
    options.referenceKernels = referenceKernels;
    options.keepTensors = !referenceKernels;
    options.profile = false;
    options.observer = {};
    return Interpreter(run.model, run.entry, options).run(run.inputs);
}

/// Whether it is no further from the recording than other rounding might put it.
bool mayBeDrift(const RecordedOutput& output, const Observed& ours, const Observed& others) {
    Deviation between;
    between.add(ours.values, others.values);
    const double step = output.judgement.commonStep;
    const double error = output.deviation.maxError();
    // Without XNNPACK both runs may round alike, so their distance does not show how far rounding can lead.
    const double reach = std::max(3 * between.maxError(),
                                  run::hasXnnpack() ? 0 : farthestDrift * output.deviation.magnitude());
    if (ours.rounding) {
        return step > 0 && error > 1.5 * step && error <= reach + 4.5 * step;
    }
    return isFloat(ours.values.type()) && error <= reach + usualDrift * output.deviation.magnitude();
}

void judgeDrift(const RecordedRun& run, std::vector<RecordedOutput>& results) {
    const bool ranOnReference = run.options.referenceKernels;
    const RunResult other = runAgain(run, !ranOnReference);
    std::optional<OpId> unconfirmed;
    for (std::size_t index = 0; index < results.size(); ++index) {
        Judgement& judgement = results[index].judgement;
        if (judgement.agrees()) {
            continue;
        }
        const double step = judgement.commonStep;
        const auto observed = [&](const std::vector<Array>& outputs) {
            return Observed::in(run.model, run.entry.outputs[index], outputs[index]);
        };
        if (judgeOutput(run, index, other.outputs[index]).judgement.agrees()) {
            if (!unconfirmed) {
                unconfirmed = firstUnconfirmed(run, ranOnReference ? other : runAgain(run, false)).op;
            }
            const std::string evidence =
                fmt::format("the {} kernels give the recording", ranOnReference ? "fast" : "reference");
            judgement =
                unconfirmed->valid()
                    ? Judgement{Agreement::Unsure,
                                fmt::format(
                                    "{}, but {} could not be shown to agree with them on the same inputs",
                                    evidence, labelOf(run.model, *unconfirmed))}
                    : driftedByRounding(results[index].deviation,
                                        evidence + ", and each operator agrees with them on the same inputs");
        } else if (mayBeDrift(results[index], observed(run.outputs), observed(other.outputs))) {
            judgement = {
                Agreement::Unsure,
                judgement.reason + "; rounding in a quantised network can add up to this" +
                    (run.recordedTensors.empty()
                         ? ", and the recording lacks the inner tensors by which to judge each operator"
                         : "")};
        }
        judgement.commonStep = step;
    }
}

} // namespace

bool canDrift(const Model& model) {
    return quantizationUseOf(model).operators > 1;
}

bool differInQuantization(const Model& a, const Model& b) {
    return quantizationUseOf(a).types != quantizationUseOf(b).types;
}

Judgement driftedByRounding(const Deviation& drift, const std::string& evidence) {
    if (drift.relativeError() > farthestDrift) {
        return {Agreement::Unsure, evidence + ", but the output drifts too far for that to settle it"};
    }
    return {Agreement::ByOperator, "rounding adds up: " + evidence};
}

std::vector<RecordedOutput> judgeAgainstRecording(const RecordedRun& run) {
    std::vector<RecordedOutput> results(run.outputs.size());
    for (std::size_t index = 0; index < results.size(); ++index) {
        results[index] = judgeOutput(run, index, run.outputs[index]);
    }
    const auto agrees = [](const RecordedOutput& each) { return each.judgement.agrees(); };
    if (run.tolerance || std::ranges::all_of(results, agrees) || !canDrift(run.model)) {
        return results;
    }
    try {
        if (run.recordedTensors.empty() || !judgeOnRecordedTensors(run, results)) {
            judgeDrift(run, results);
        }
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        for (RecordedOutput& each : results) {
            each.judgement.reason +=
                agrees(each)
                    ? ""
                    : fmt::format("; its operators could not be judged one by one: {}", error.what());
        }
    }
    return results;
}

} // namespace circlet
