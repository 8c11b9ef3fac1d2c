// What must hold of every drawing. The tests of the scene use it too.
#pragma once

#include "core/layout/buckets.h"
#include "core/layout/graph.h"

#include <fmt/format.h>

#include <map>

namespace circlet::test {

/// The boxes, by where they start along the flow. Those of one row start together.
class BoxRows {
public:
    explicit BoxRows(const layout::Drawing& drawing) : drawing_(drawing) {
        for (int box = 0; box < layout::countOf(drawing.boxes); ++box) {
            rows_.emplace(along(drawing.boxes[box]), box);
            longest_ = std::max(longest_, length(drawing.boxes[box]));
        }
    }

    /// A box other than `except` whose inside the rectangle touches, or -1.
    int boxAt(const layout::Rect& rect, int except = -1) const {
        const auto end = rows_.upper_bound(along(rect) + length(rect));
        for (auto entry = rows_.lower_bound(along(rect) - longest_); entry != end; ++entry) {
            if (entry->second != except && drawing_.boxes[entry->second].grown(-0.25).touches(rect)) {
                return entry->second;
            }
        }
        return -1;
    }

private:
    double along(const layout::Rect& rect) const { return drawing_.horizontal ? rect.x : rect.y; }
    double length(const layout::Rect& rect) const { return drawing_.horizontal ? rect.width : rect.height; }

    const layout::Drawing& drawing_;
    std::multimap<double, int> rows_;
    double longest_ = 0;
};

/// Empty if no boxes overlap, and each drawn edge joins its two boxes without passing through any.
inline std::string flawOf(const layout::Drawing& drawing, const std::vector<layout::Edge>& edges) {
    const BoxRows rows(drawing);
    for (int box = 0; box < layout::countOf(drawing.boxes); ++box) {
        if (const int other = rows.boxAt(drawing.boxes[box], box); other >= 0) {
            return fmt::format("boxes {} and {} overlap", box, other);
        }
    }
    for (std::size_t edge = 0; edge < edges.size(); ++edge) {
        const std::span<const layout::Point> path = drawing.path(edge);
        if (path.empty() == edges[edge].drawn) {
            return fmt::format("edge {} has {} points", edge, path.size());
        }
        if (!path.empty() && !(drawing.boxes[edges[edge].from].grown(0.01).contains(path.front()) &&
                               drawing.boxes[edges[edge].to].grown(0.01).contains(path.back()))) {
            return fmt::format("edge {} does not join its boxes", edge);
        }
        // Each curve lies within the rectangle that its ends span.
        for (std::size_t i = 1; i < path.size(); ++i) {
            const int box =
                rows.boxAt(layout::Rect::around(path[i - 1]).united(layout::Rect::around(path[i])));
            if (box >= 0) {
                return fmt::format("edge {} passes through box {}", edge, box);
            }
        }
    }
    return {};
}

} // namespace circlet::test
