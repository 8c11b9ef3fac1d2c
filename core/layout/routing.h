#pragma once

#include "core/layout/ranks.h"

namespace circlet::layout {

/// The whole graph in rows, before it has heights.
struct Grid {
    int rowCount = 0;
    /// Of each box.
    std::vector<int> rows;
    std::vector<int> xs;
    /// Of each edge: where it passes each of the rows between its ends.
    std::vector<std::vector<int>> lanes;
};

/// Gives the rows their heights and the edges their paths, flowing down. An edge runs straight through a
/// row and bends only in the gap between two, so it cannot touch a box.
Drawing route(const Graph& graph, const RankedGraph& ranked, const Grid& grid);

} // namespace circlet::layout
