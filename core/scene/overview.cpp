#include "core/scene/overview.h"

#include <cmath>

namespace circlet::scene {
namespace {

constexpr double largestScale = 0.12;
/// Below it a row of cards is thinner than a pixel, so edges are left out and rows are painted as one.
constexpr double leastScaleForRows = 0.012;
constexpr double markReach = 2.5;

Rect atLeast(const Rect& rect, double side) {
    const double width = std::max(rect.width, side);
    const double height = std::max(rect.height, side);
    return {rect.center().x - width / 2, rect.center().y - height / 2, width, height};
}

} // namespace

Overview::Overview(const Scene& scene, const Rect& room) : scene_(scene), center_(room.center()) {
    const Rect& all = scene.geometry->bounds;
    scale_ = {std::min(largestScale, room.width / std::max(1.0, all.width)),
              std::min(largestScale, room.height / std::max(1.0, all.height))};
}

Point Overview::toMap(Point point) const {
    const Point middle = scene_.geometry->bounds.center();
    return {center_.x + (point.x - middle.x) * scale_.x, center_.y + (point.y - middle.y) * scale_.y};
}

Rect Overview::toMap(const Rect& rect) const {
    const Point corner = toMap(Point{rect.x, rect.y});
    return {corner.x, corner.y, rect.width * scale_.x, rect.height * scale_.y};
}

Point Overview::toScene(Point point) const {
    const Point middle = scene_.geometry->bounds.center();
    return {middle.x + (point.x - center_.x) / scale_.x, middle.y + (point.y - center_.y) / scale_.y};
}

void Overview::paint(const Palette& palette, const Looks& looks, Surface& surface) const {
    const Geometry& geometry = *scene_.geometry;
    const bool horizontal = scene_.settings.horizontal;
    const bool hasRows = (horizontal ? scale_.x : scale_.y) >= leastScaleForRows;
    Point grain{1 / scale_.x, 1 / scale_.y};
    if (hasRows) {
        const Stroke stroke{mix(palette.edge, palette.node, 0.5)};
        for (const auto& entry : geometry.links.queryCoarsely(geometry.bounds, grain)) {
            const std::span<const Point> path = scene_.pathOf(entry.item);
            for (std::size_t i = 1; i < path.size(); ++i) {
                surface.line(toMap(path[i - 1]), toMap(path[i]), stroke);
            }
        }
    } else {
        (horizontal ? grain.y : grain.x) = HUGE_VAL;
    }
    for (const auto& entry : geometry.nodes.queryCoarsely(geometry.bounds, grain)) {
        const Rgb color = speckColor(scene_, entry.item, looks.ofNode(entry.item, palette), palette);
        surface.fill(atLeast(toMap(entry.bounds), 1), 0, mix(color, palette.node, 0.3));
    }
    const auto paintMark = [&](const Rect& bounds, Rgb color) {
        const Rect mark = Rect::around(toMap(bounds.center()), markReach);
        surface.fill(mark.grown(1), markReach + 1, palette.node);
        surface.fill(mark, markReach, color);
    };
    const Point coarse{grain.x * markReach, grain.y * markReach};
    for (const auto& entry : looks.beacons.queryCoarsely(geometry.bounds, coarse)) {
        paintMark(entry.bounds, looks.ofNode(entry.item, palette).beacon.value_or(palette.accent));
    }
    for (const auto& entry : looks.selection.queryCoarsely(geometry.bounds, grain)) {
        surface.fill(atLeast(toMap(entry.bounds), 3).grown(1), 0, palette.accent);
    }
    for (const Severity shown : {Severity::Warning, Severity::Error}) {
        std::set<std::pair<long, long>> taken;
        for (const auto& [node, severity] : looks.problems) {
            const Point at = toMap(scene_.rectOf(node).center());
            if (severity == shown &&
                taken.emplace(std::lround(at.x / markReach), std::lround(at.y / markReach)).second) {
                paintMark(scene_.rectOf(node), shown == Severity::Error ? palette.error : palette.warning);
            }
        }
    }
}

} // namespace circlet::scene
