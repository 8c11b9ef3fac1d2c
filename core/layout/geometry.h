#pragma once

#include <algorithm>

namespace circlet::layout {

/// Doubles, because a drawing of 100,000 boxes is millions of points tall.
struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
};

struct Rect {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;

    static Rect around(Point point, double reach = 0) {
        return {point.x - reach, point.y - reach, 2 * reach, 2 * reach};
    }

    double right() const { return x + width; }
    double bottom() const { return y + height; }
    Point center() const { return {x + width / 2, y + height / 2}; }
    Rect grown(double margin) const {
        return {x - margin, y - margin, width + 2 * margin, height + 2 * margin};
    }
    Rect united(const Rect& other) const {
        const double left = std::min(x, other.x);
        const double top = std::min(y, other.y);
        return {left, top, std::max(right(), other.right()) - left, std::max(bottom(), other.bottom()) - top};
    }
    /// Borders count in these three.
    bool contains(Point point) const { return touches(around(point)); }
    bool contains(const Rect& other) const {
        return x <= other.x && other.right() <= right() && y <= other.y && other.bottom() <= bottom();
    }
    bool touches(const Rect& other) const {
        return x <= other.right() && other.x <= right() && y <= other.bottom() && other.y <= bottom();
    }

    bool operator==(const Rect&) const = default;
};

} // namespace circlet::layout
