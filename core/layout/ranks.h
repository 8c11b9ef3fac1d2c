#pragma once

#include "core/layout/graph.h"

namespace circlet::layout {

/// A graph without cycles, in ranks. They serve to choose stubs and cuts; Graphviz ranks each segment anew.
struct RankedGraph {
    /// The graph's edges, each from a lower rank to a higher. One that closed a cycle is turned round and
    /// has a bundle of its own, and a loop is not drawn.
    std::vector<Edge> edges;
    std::vector<int> ranks;
    int rankCount = 0;
    int bundleCount = 0;

    int lengthOf(const Edge& edge) const { return ranks[edge.to] - ranks[edge.from]; }
};

/// In linear time. Every box comes as late as it can and every sink right below its sources, so that the
/// inputs and outputs of a block stay beside it.
RankedGraph rankGraph(const Graph& graph);

} // namespace circlet::layout
