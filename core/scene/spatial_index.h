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
    /// The same, but those come as one that together are narrower and lower than `grain`.
    std::vector<Entry> queryCoarsely(const Rect& area, Point grain) const;

private:
    template <class IsFine>
    void collect(std::size_t level, std::size_t index, const Rect& area, const IsFine& isFine,
                 std::vector<Entry>& found) const;

    /// The entries first; each level above joins runs of the one below.
    std::vector<std::vector<Entry>> levels_;
};

} // namespace circlet::scene
