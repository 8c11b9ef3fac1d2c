// In a quantised network, a value that rounds the other way moves many after it by several steps. So outputs
// that are further apart than one step are judged by looking at each operator on the same inputs.
#pragma once

#include "core/analysis/agreement.h"
#include "core/analysis/deviation.h"
#include "core/run/interpreter.h"

namespace circlet {

/// Whether it has several operators that round, so that their rounding can add up.
bool canDrift(const Model& model);
/// Whether one of the two computes on quantised values and the other does not, or does so in other types.
bool differInQuantization(const Model& a, const Model& b);

/// For an output whose operators each agree on the same inputs, as `evidence` says. That proves little if the
/// output has drifted far, since small errors that all lean one way do the same.
Judgement driftedByRounding(const Deviation& drift, const std::string& evidence);

struct RecordedRun {
    const Model& model;
    const EntryPoint& entry;
    const std::vector<Array>& inputs;
    /// What the model gave with `options`.
    const std::vector<Array>& outputs;
    const std::vector<Array>& recorded;
    std::optional<double> tolerance;
    RunOptions options;
    /// The inner tensors that were recorded too, as they are stored.
    std::unordered_map<TensorId, Array> recordedTensors;
};

struct RecordedOutput {
    Judgement judgement;
    Deviation deviation;
};

/// One for each output. Where the outputs drift, each operator runs on the recorded tensors. Without those,
/// the model runs again on the other kernels. If those give the recording, their operators stand in for the
/// recording's.
std::vector<RecordedOutput> judgeAgainstRecording(const RecordedRun& run);

} // namespace circlet
