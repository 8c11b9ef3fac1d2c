#include "core/scene/pick.h"

#include "core/scene/painter.h"

#include <algorithm>
#include <cmath>

namespace circlet::scene {
namespace {

constexpr double reachInPixels = 5;
constexpr double handleReach = 7;
constexpr double longestLabel = 240;

double distanceBetween(Point a, Point b) {
    return std::hypot(a.x - b.x, a.y - b.y);
}

double distanceToPath(Point point, const std::vector<Point>& path) {
    double nearest = HUGE_VAL;
    for (std::size_t i = 1; i < path.size(); ++i) {
        const Point a = path[i - 1];
        const Point step{path[i].x - a.x, path[i].y - a.y};
        const double along = ((point.x - a.x) * step.x + (point.y - a.y) * step.y) /
                             std::max(1e-9, step.x * step.x + step.y * step.y);
        const double share = std::clamp(along, 0.0, 1.0);
        nearest = std::min(nearest, distanceBetween(point, {a.x + share * step.x, a.y + share * step.y}));
    }
    return nearest;
}

Pick pickInCard(const Scene& scene, int node, Point point) {
    Pick pick{.node = node};
    const Rect& rect = scene.rectOf(node);
    if (Rect{rect.x, rect.y, metrics::padding + metrics::signWidth, metrics::headerHeight}.contains(point)) {
        pick.toggledGroup = scene.node(node).group;
    }
    for (int row = 0; row < countOf(scene.card(node).rows); ++row) {
        pick.row = scene.rowRect(node, row).contains(point) ? row : pick.row;
    }
    if (pick.row >= 0) {
        pick.onValue = scene.valueRect(node, pick.row).contains(point);
    }
    return pick;
}

Pick pickLink(const Scene& scene, Point point, double zoom) {
    Pick pick;
    double nearest = reachInPixels / zoom;
    for (const auto& entry : scene.geometry->links.query(Rect::around(point, longestLabel))) {
        const int link = entry.item;
        if (zoom >= leastZoomForText && scene.labelOf(link) != nullptr &&
            scene.labelRect(link).contains(point)) {
            return {.link = link};
        }
        if (!entry.bounds.grown(nearest).contains(point)) {
            continue;
        }
        const std::span<const Point> path = scene.pathOf(link);
        if (const double distance = distanceToPath(point, layout::flattened(path, scene.settings.horizontal));
            distance < nearest) {
            nearest = distance;
            pick = {.link = link};
        }
    }
    return pick;
}

/// Across the flow, and along it.
Point flowPosition(const Scene& scene, int node) {
    const Rect& rect = scene.rectOf(node);
    return scene.settings.horizontal ? Point{rect.center().y, rect.x} : Point{rect.center().x, rect.y};
}

/// Keeps the candidate with the least cost.
struct Nearest {
    int node = -1;
    double cost = HUGE_VAL;

    void consider(int candidate, double candidateCost) {
        if (candidateCost < cost) {
            *this = {candidate, candidateCost};
        }
    }
};

int stepAlongLinks(const Scene& scene, int node, bool down) {
    const Point here = flowPosition(scene, node);
    Nearest nearest;
    for (const int index : (down ? scene.structure->leaving : scene.structure->arriving)[node]) {
        if (const int other = down ? scene.link(index).to : scene.link(index).from;
            other >= 0 && other != node) {
            const Point there = flowPosition(scene, other);
            nearest.consider(other, std::abs(there.x - here.x) + 4 * std::abs(there.y - here.y));
        }
    }
    return nearest.node;
}

int stepSideways(const Scene& scene, int node, double direction) {
    const Point here = flowPosition(scene, node);
    const Rect& all = scene.geometry->bounds;
    const Rect band =
        scene.settings.horizontal ? Rect{here.y, all.y, 1, all.height} : Rect{all.x, here.y, all.width, 1};
    Nearest nearest;
    for (const auto& entry : scene.geometry->nodes.query(band)) {
        if (const double distance = (flowPosition(scene, entry.item).x - here.x) * direction; distance > 0) {
            nearest.consider(entry.item, distance);
        }
    }
    return nearest.node;
}

} // namespace

Pick pickAt(const Scene& scene, Point point, double zoom) {
    const bool detailed = zoom >= leastZoomForText;
    for (const Frame& frame : scene.geometry->frames) {
        if (detailed && frame.tab.contains(point)) {
            return {.toggledGroup = frame.group};
        }
    }
    const auto cards = scene.geometry->nodes.query(Rect::around(point, detailed ? 0 : 1 / zoom));
    if (!cards.empty()) {
        return detailed ? pickInCard(scene, cards.front().item, point) : Pick{.node = cards.front().item};
    }
    return zoom >= leastZoomForShapes ? pickLink(scene, point, zoom) : Pick();
}

int handleAt(const Scene& scene, int node, Point point, double zoom) {
    Nearest nearest{.cost = zoom >= leastZoomForText ? handleReach : 0};
    for (const Handle& handle : scene.handlesOf(node)) {
        nearest.consider(handle.slot, distanceBetween(point, handle.at));
    }
    return nearest.node;
}

int stepFrom(const Scene& scene, int node, Step step) {
    if (step == Step::Upstream || step == Step::Downstream) {
        return stepAlongLinks(scene, node, step == Step::Downstream);
    }
    return stepSideways(scene, node, step == Step::After ? 1 : -1);
}

int centralNode(const Scene& scene, const Rect& area) {
    Nearest nearest;
    for (const auto& entry : scene.geometry->nodes.query(area, area.width * area.height / 10'000)) {
        nearest.consider(entry.item, distanceBetween(entry.bounds.center(), area.center()));
    }
    return nearest.node;
}

} // namespace circlet::scene
