// One segment as Graphviz sees it, and the answer. Only rows and sideways positions are asked for: heights
// and curves are added when the segments are joined, so a card can grow a row without a new layout.
#pragma once

#include "core/layout/buckets.h"

#include <cstdint>
#include <optional>

namespace circlet::layout {

/// Between neighbours in a row.
inline constexpr int boxGap = 24;

/// Its nodes are numbered: in-ports, then boxes, then out-ports. A port is where a bundle crosses a cut.
struct Task {
    struct Link {
        int from = 0;
        int to = 0;
    };

    int inPorts = 0;
    int outPorts = 0;
    /// Of the boxes. Ranks count from 0.
    std::vector<int> widths;
    std::vector<int> ranks;
    std::vector<Link> links;
    /// The in-ports from left to right; empty if any order will do.
    std::vector<int> portOrder;
    /// The nodes whose links should arrive from left to right in the order of `links`. Ascending.
    std::vector<int> orderedNodes;

    int boxCount() const { return countOf(widths); }
    int firstOutPort() const { return inPorts + boxCount(); }
    int nodeCount() const { return firstOutPort() + outPorts; }
    bool isBox(int node) const { return node >= inPorts && node < firstOutPort(); }
    int widthOf(int node) const { return isBox(node) ? widths[node - inPorts] : 0; }
    /// Of all nodes: -1 for in-ports, and one past the last box's for out-ports.
    std::vector<int> nodeRanks() const;
};

struct Placement {
    int rowCount = 0;
    /// Of each node: the row, which is -1 for in-ports and `rowCount` for out-ports, and the centre.
    std::vector<int> rows;
    std::vector<int> xs;
    /// Of each link: where it passes each of the rows between its ends.
    std::vector<std::vector<int>> lanes;

    struct Span {
        int left = 0;
        int right = 0;
    };
    /// Of the boxes and lanes.
    Span spanFor(const Task& task) const;
    void mirror();
    void shift(int distance);
};

/// Rows by rank, each ordered by where its edges come from. Linear but for sorting, and cannot fail.
Placement placePlainly(const Task& task);
/// Places each connected part of the task's boxes with `placeBranch`, and sets them side by side in the
/// order of their ports. Bundles that only pass take the left side.
Placement placeAsFan(const Task& task, const std::function<Placement(const Task&)>& placeBranch);
/// Takes needless bends out of long edges. The order in each row stays.
void straightenLanes(const Task& task, Placement& placement);

/// What passes between a program and its worker, after a word that gives its length.
using Message = std::vector<std::int32_t>;
Message encode(const Task& task);
Message encode(const Placement& placement);
/// These throw an `Error` if the message is malformed, or the placement is not one of the task.
Task decodeTask(const Message& message);
Placement decodePlacement(const Message& message, const Task& task);

} // namespace circlet::layout
