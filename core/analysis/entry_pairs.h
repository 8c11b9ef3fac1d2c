// Which ways into two models stand for each other, and which of their inputs, outputs and tensors do.
#pragma once

#include "core/analysis/diff.h"
#include "core/run/interpreter.h"

namespace circlet::analysis {

struct EntryPair {
    /// Empty if the first model has no signature for it.
    std::string signature;
    /// In the order of their subgraphs, and with the signatures' names.
    EntryPoint inA;
    EntryPoint inB;
    /// False if the second model has no such way in.
    bool exists = true;

    /// `signature "encode"` or `subgraph 1`
    std::string label() const;
};

/// One for each way into A. Signatures pair by key; where a model has no such key, subgraphs pair by index.
std::vector<EntryPair> pairEntries(const Model& a, const Model& b);
EntryPair pairSubgraphs(const Model& a, const Model& b, int subgraph);

/// For each of B's inputs or outputs, the position of A's. They pair by the signatures' names, then by the
/// tensors' names, and the rest by position if as many are left on both sides, or else by `match`.
using Positions = std::vector<std::optional<std::size_t>>;
Positions pairInputs(const Model& a, const Model& b, const EntryPair& pair);
Positions pairOutputs(const Model& a, const Model& b, const EntryPair& pair, const ModelMatch& match);

/// A's tensor for each of B's that has one. Tensors on both sides of a QUANTIZE or DEQUANTIZE that A lacks
/// have the same.
using Origins = std::unordered_map<TensorId, TensorId>;
/// `ports` are the inputs and outputs that have been paired.
Origins findOrigins(const Model& a, const Model& b, const EntryPair& pair, const ModelMatch& match,
                    const Origins& ports);

} // namespace circlet::analysis
