// Makes a part of a graph a model of its own.
#pragma once

#include "core/model/editor.h"

#include <unordered_set>

namespace circlet {

/// Operators of one subgraph in their stored order, with what enters and leaves them.
struct GraphPart {
    int subgraph = 0;
    std::vector<OpId> operators;
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
    /// CALL_ONCE operators of other subgraphs, which run first.
    std::vector<OpId> initializers;
};

std::unordered_set<TensorId> tensorsComputedFrom(const Model& model, std::vector<TensorId> pending);

/// The outputs are the results that are used outside the operators or not at all. Throws if there are no
/// operators, or they lie in several subgraphs.
GraphPart exactPartOf(const Model& model, std::vector<OpId> operators);
/// The same, fit to run alone: with the handles that the operators use, and with what writes the variables
/// and tables that they read. Throws if that cannot come along.
GraphPart partOf(const Model& model, std::vector<OpId> operators);
/// All that `to` depends on, back to `from`. Whatever else it needs of the subgraph's inputs follows `from`
/// among the part's inputs, and state comes along as in `partOf`. An empty `to` means the subgraph's outputs
/// that depend on `from`.
GraphPart partBetween(const Model& model, const std::vector<TensorId>& from, std::vector<TensorId> to);

/// With the weights and the subgraphs that the part needs, and without metadata and signatures.
Model extractPart(const Model& model, const GraphPart& part);
/// Puts the part into a subgraph that is empty.
void copyPart(const Model& model, const GraphPart& part, Editor& editor, int subgraph);

enum class Stripping : std::uint8_t {
    /// Weights become inputs of the model where they can, which makes the file small.
    ToInputs,
    /// They all stay constants, of zeros.
    ToZeros,
};
/// Removes the learned values. Shapes, axes and other small constants stay.
void stripWeights(Editor& editor, Stripping stripping);

} // namespace circlet
