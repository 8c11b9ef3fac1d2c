#include "core/layout/graph.h"

namespace circlet::layout {

Point Curve::at(double t) const {
    const double u = 1 - t;
    const double a = u * u * u;
    const double b = 3 * u * u * t;
    const double c = 3 * u * t * t;
    const double d = t * t * t;
    return {a * start.x + b * control1.x + c * control2.x + d * end.x,
            a * start.y + b * control1.y + c * control2.y + d * end.y};
}

Curve curveBetween(Point from, Point to, bool horizontal) {
    constexpr double stiffness = 0.62;
    const Point pull =
        horizontal ? Point{(to.x - from.x) * stiffness, 0} : Point{0, (to.y - from.y) * stiffness};
    return {from, {from.x + pull.x, from.y + pull.y}, {to.x - pull.x, to.y - pull.y}, to};
}

std::vector<Point> flattened(std::span<const Point> path, bool horizontal) {
    constexpr int steps = 12;
    std::vector<Point> points;
    for (std::size_t i = 0; i < path.size(); ++i) {
        const Curve curve = curveBetween(path[i == 0 ? 0 : i - 1], path[i], horizontal);
        for (int step = 1; step < steps && !curve.isStraight(); ++step) {
            points.push_back(curve.at(static_cast<double>(step) / steps));
        }
        points.push_back(path[i]);
    }
    return points;
}

} // namespace circlet::layout
