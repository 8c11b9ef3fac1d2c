#pragma once

#include "core/layout/geometry.h"

#include <vector>

namespace circlet::scene {

using layout::Point;
using layout::Rect;

/// A packed tree of rectangles, which never changes.
class SpatialIndex {
public:
    struct Entry {
        Rect bounds;
        int item = 0;
    };

    SpatialIndex() = default;
    /// Neighbours along the flow are kept together.
    SpatialIndex(std::vector<Entry> entries, bool horizontal);

    /// The entries that touch `area`. Those that together cover less than `grain` square points come as one,
    /// with the item of the first: so the answer is never much larger than the screen can show.
    std::vector<Entry> query(const Rect& area, double grain = 0) const;

private:
    void collect(std::size_t level, std::size_t index, const Rect& area, double grain,
                 std::vector<Entry>& found) const;

    /// The entries first; each level above joins runs of the one below.
    std::vector<std::vector<Entry>> levels_;
};

} // namespace circlet::scene
