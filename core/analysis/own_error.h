// Runs one operator of model B on the tensors of model A, to tell its own error from what it inherits.
#pragma once

#include "core/analysis/entry_pairs.h"

#include <unordered_set>

namespace circlet::analysis {

/// As A's tensor and B's store them.
struct OwnResult {
    Array expected;
    Array actual;
};

class PairedRun {
public:
    /// `ofA` has its tensors kept, and began with fresh variables.
    PairedRun(const Model& a, const Model& b, const Origins& origins, const RunResult& ofA);

    enum class Purpose : std::uint8_t {
        /// To find the operator at fault: what a bad scale does to its readers is taken away.
        Blame,
        /// To see what B really computes: nothing is taken away.
        Proof
    };
    /// For the producer of `inB`, together with the operators before it that A lacks. Nothing if one of them
    /// uses resource variables or chance, or has an input for which A has no fitting tensor.
    std::optional<OwnResult> runAlone(TensorId inB, Purpose purpose) const;
    /// Only what B really computes.
    std::optional<Array> computeAlone(TensorId inB) const;

private:
    class Attempt;

    const Model& a_;
    const Model& b_;
    const Origins& origins_;
    const RunResult& ofA_;
    std::unordered_set<TensorId> pairedInA_;
};

} // namespace circlet::analysis
