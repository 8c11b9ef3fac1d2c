// Runs one operator of model B on the tensors of model A, to tell its own error from what it inherits.
#pragma once

#include "core/run/interpreter.h"

namespace circlet::analysis {

struct PairedRun {
    const Model& a;
    const Model& b;
    /// A's tensor for each of B's that has one.
    const std::unordered_map<TensorId, TensorId>& originOf;
    /// With its tensors kept.
    const RunResult& ofA;
};

/// As A's tensor and B's store them.
struct OwnResult {
    Array expected;
    Array actual;
};

/// For the producer of `inB`. Nothing if it has state, or an input for which A has no fitting tensor.
std::optional<OwnResult> runAlone(const PairedRun& run, TensorId inB);

} // namespace circlet::analysis
