#pragma once

#include "core/run/interpreter.h"

namespace circlet {

/// Where NaN or an infinity first appears in a run.
struct NonFinite {
    TensorId tensor;
    /// None for an input.
    OpId op;
    /// "op:3 SQRT "root" is the first to give NaN, at element 17"
    std::string text;
};

/// Runs with the reference kernels, which lose no NaN, and stops at the first find.
std::optional<NonFinite> findNonFinite(const Model& model, const EntryPoint& entry,
                                       const std::vector<Array>& inputs, RunOptions options = {});

} // namespace circlet
