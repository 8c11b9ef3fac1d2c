#pragma once

#include "core/layout/ranks.h"

namespace circlet::layout {

/// The most that Graphviz is given at once, where there is a choice: its time grows faster than the graph.
inline constexpr int heaviestSegment = 400;

/// The rank at which each segment ends. Cuts lie where few bundles pass, and depend only on what is near
/// them, so that repeated blocks give equal segments and an edit moves no distant cut.
std::vector<int> chooseCuts(const Graph& graph, const RankedGraph& ranked);

} // namespace circlet::layout
