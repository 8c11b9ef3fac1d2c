// The facts that no operator or tensor can tell by itself. They hold until the structure changes.
#pragma once

#include "core/model/model.h"

#include <set>
#include <unordered_map>

namespace circlet::verifier {

enum class Life : std::uint8_t {
    Dead,
    /// It runs for its side effects, or for those of a reader. ONE's importer passes over it.
    Kept,
    FeedsOutput,
};

struct Topology {
    /// By the operator's slot.
    std::vector<Life> life;
    /// The operators on a cycle, or between two.
    std::set<OpId> tangled;
    /// The operators whose options name subgraphs.
    std::vector<OpId> callers;
    /// The calls that lead back to a subgraph which is still running.
    std::set<std::pair<OpId, std::int64_t>> recursiveCalls;
};

Topology topologyOf(const Model& model);

/// For each tensor that repeats a name within its subgraph, the one that keeps it: an input or an output if
/// there is one, otherwise the first.
using Namesakes = std::unordered_map<TensorId, TensorId>;
Namesakes namesakesIn(const Model& model);

} // namespace circlet::verifier
