#pragma once

#include "core/layout/segments.h"

namespace circlet::layout {

/// Joins placed segments, from the top down.
class Stack {
public:
    Stack(int boxCount, const RankedGraph& ranked);

    /// The next segment's in-ports, in the order in which their bundles leave the segment above.
    std::vector<int> portOrder(const Segment& segment) const;
    void add(const Segment& segment, Placement placement);
    const Placement& grid() const { return grid_; }

private:
    /// A bundle on its way down.
    struct Trail {
        std::vector<int> lanes;
        int x = 0;
    };

    int offsetFor(const Segment& segment, const Placement& placement) const;

    const RankedGraph& ranked_;
    std::vector<Trail> trails_;
    Placement grid_;
};

} // namespace circlet::layout
