#pragma once

#include "core/layout/ranks.h"
#include "core/layout/task.h"

namespace circlet::layout {

/// The ranks between two cuts: a task, and what its nodes and links stand for.
struct Segment {
    struct Entry {
        int bundle = 0;
        int port = 0;
    };
    struct Arrival {
        int edge = 0;
        int link = 0;
    };
    struct Departure {
        int bundle = 0;
        int link = 0;
    };

    Task task;
    std::vector<int> boxes;
    /// The bundles that come in from above, the edges that end here, and the bundles that go on below.
    std::vector<Entry> entries;
    std::vector<Arrival> arrivals;
    std::vector<Departure> departures;
};

/// The flow runs down the graph's boxes.
std::vector<Segment> cutIntoSegments(const Graph& graph, const RankedGraph& ranked);

} // namespace circlet::layout
