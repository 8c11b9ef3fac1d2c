#pragma once

#include "core/scene/scene.h"

namespace circlet::scene {

/// What lies under a point. The members that do not apply are -1.
struct Pick {
    int node = -1;
    /// Of that node.
    int row = -1;
    int link = -1;
    /// On the right half of the row, where its value is.
    bool onValue = false;
    /// The plus of a closed group or the title of an open one.
    int toggledGroup = -1;

    bool operator==(const Pick&) const = default;
};

/// What is too small to be painted at this zoom cannot be picked.
Pick pickAt(const Scene& scene, Point point, double zoom);

/// The slot of the node's handle that lies under a point, or -1.
int handleAt(const Scene& scene, int node, Point point, double zoom);

enum class Step : std::uint8_t { Upstream, Downstream, Before, After };

/// Where an arrow key leads from a node: along the straightest link, or to the neighbour in its row.
/// -1 if there is nowhere to go.
int stepFrom(const Scene& scene, int node, Step step);

/// The node nearest to the middle of `area` among those that touch it, or -1.
int centralNode(const Scene& scene, const Rect& area);

} // namespace circlet::scene
