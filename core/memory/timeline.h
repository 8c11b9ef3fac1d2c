// When each activation of a model is alive. Time is counted as TFLite Micro counts it: entering a subgraph
// takes one moment and so does each operator, and a called subgraph runs within its caller.
#pragma once

#include "core/memory/placement.h"
#include "core/model/model.h"

namespace circlet {

inline constexpr std::int64_t arenaAlignment = 16;

/// What the tensor takes in memory when dense; 0 where that is not defined.
std::int64_t tensorBytes(const Tensor& tensor);

namespace memory {

/// It has no data and is no variable, so it needs room in the arena, unless its size is 0.
bool isActivation(const Model& model, TensorId id);
/// Its bytes, rounded up to the alignment.
std::int64_t roomOf(const Tensor& tensor);

struct Timeline {
    /// The operator that runs at each moment. On entering a subgraph it is the caller, or none.
    std::vector<OpId> moments;
    /// The activations that something reads or writes, in file order, and the room that each needs.
    std::vector<TensorId> tensors;
    std::vector<Claim> claims;
    /// The moments of subgraph 0 and what it calls. Subgraphs that it never reaches follow them.
    std::size_t mainMoments = 0;
};

/// Throws if a tensor is read before it is written, a subgraph calls itself, or the sizes are absurd.
Timeline timelineOf(const Model& model);

} // namespace memory
} // namespace circlet
