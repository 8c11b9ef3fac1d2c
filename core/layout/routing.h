#pragma once

#include "core/layout/ranks.h"
#include "core/layout/task.h"

namespace circlet::layout {

/// Gives the rows their heights and the edges their paths, flowing down. An edge runs straight through a
/// row and bends only in the gap between two, so it cannot touch a box. `grid` places the whole graph: its
/// nodes are the boxes, and its links the edges.
Drawing route(const Graph& graph, const RankedGraph& ranked, const Placement& grid);

} // namespace circlet::layout
