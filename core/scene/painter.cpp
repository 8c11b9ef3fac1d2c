#include "core/scene/painter.h"

#include "core/scene/landmarks.h"
#include "core/scene/plates.h"

#include <algorithm>
#include <cmath>

namespace circlet::scene {
namespace {

/// How far labels, badges and marks reach beyond what the index knows.
constexpr double overreach = 240;
/// In square pixels: cards that together cover less are painted as one.
constexpr double finestGrain = 60;
constexpr double leastZoomForEdges = 0.03;
constexpr double leastZoomForCaptions = 0.11;
/// Marks that lie so close together are painted as one.
constexpr double markGrainInPixels = 6;
constexpr double fading = 0.75;
constexpr double arrowLength = 7;
constexpr double arrowHalfWidth = 3.4;
constexpr double markRadius = 8;
constexpr double operandRadius = 6;

class ScenePainter {
public:
    ScenePainter(const Scene& scene, const View& view, const Palette& palette, const Looks& looks,
                 Surface& surface)
        : scene_(scene), palette_(palette), looks_(looks), surface_(surface), area_(view.area),
          zoom_(view.zoom), pixel_(1 / view.zoom),
          captions_(scene.geometry->nodes, scene.settings.horizontal, pixel_, surface) {}

    void paint() {
        const Geometry& geometry = *scene_.geometry;
        for (const Frame& frame : geometry.frames) {
            paintFrame(frame);
        }
        if (zoom_ >= leastZoomForEdges) {
            paintLinks();
        }
        if (zoom_ < leastZoomForShapes) {
            for (const auto& entry : looks_.selection.queryCoarsely(area_, markGrain())) {
                surface_.fill(entry.bounds.grown(2.5 * pixel_), 0, palette_.accent);
            }
        }
        const auto cards = geometry.nodes.query(area_.grown(2 * markRadius), finestGrain * pixel_ * pixel_);
        for (const auto& entry : cards) {
            content_ = content_.value_or(entry.bounds).united(entry.bounds);
            if (hasText()) {
                paintCard(entry.item);
            } else if (zoom_ >= leastZoomForShapes) {
                paintPlate(entry.item);
            } else {
                paintSpeck(entry);
            }
        }
        for (const Frame& frame : geometry.frames) {
            paintTab(frame);
        }
        if (hasText()) {
            paintProblems();
            paintHandles();
        } else {
            paintLandmarks(scene_, {area_, zoom_}, content_.value_or(area_), palette_, surface_);
            paintProblems();
            // They are smaller, so a problem still shows behind one.
            paintBeacons();
        }
    }

private:
    bool hasText() const { return zoom_ >= leastZoomForText; }
    /// No thinner than a pixel, nor much thicker than at full size.
    double thin() const { return std::max(pixel_, std::min(1.0, 1.5 * pixel_)); }
    Rgb shade(Rgb color) const { return faded_ ? mix(color, palette_.canvas, fading) : color; }

    void text(Point anchor, const std::string& text, TextStyle style, Align align, Rgb color) {
        if (hasText() && !text.empty()) {
            surface_.text(anchor, text, style, align, shade(color));
        }
    }

    void paintFrame(const Frame& frame) {
        if (!frame.bounds.touches(area_) || std::min(frame.bounds.width, frame.bounds.height) < 12 * pixel_) {
            return;
        }
        const Rgb color = scene_.structure->depthOf(frame.group) % 2 == 1 ? palette_.group : palette_.canvas;
        const auto paintPart = [&](const Rect& rect) {
            surface_.fill(rect, metrics::frameMargin, color);
            surface_.outline(rect, metrics::frameMargin, {palette_.groupBorder, thin()});
        };
        if (frame.patches.empty()) {
            // Most of a frame may lie millions of points away.
            const Rect near = area_.grown(2 * metrics::frameMargin + 2 * pixel_);
            const double left = std::max(near.x, frame.bounds.x);
            const double top = std::max(near.y, frame.bounds.y);
            paintPart({left, top, std::min(near.right(), frame.bounds.right()) - left,
                       std::min(near.bottom(), frame.bounds.bottom()) - top});
        }
        for (const Rect& patch : frame.patches) {
            if (patch.touches(area_) && zoom_ >= leastZoomForShapes) {
                paintPart(patch);
            }
        }
    }

    void paintSign(Point center, bool plus, Rgb color) {
        constexpr double arm = 4;
        const Stroke stroke{shade(color), 1.5};
        surface_.line({center.x - arm, center.y}, {center.x + arm, center.y}, stroke);
        if (plus) {
            surface_.line({center.x, center.y - arm}, {center.x, center.y + arm}, stroke);
        }
    }

    void paintTab(const Frame& frame) {
        if (!hasText() || !frame.tab.touches(area_)) {
            return;
        }
        faded_ = false;
        const Rect& tab = frame.tab;
        surface_.fill(tab, tab.height / 2, palette_.node);
        surface_.outline(tab, tab.height / 2, {palette_.groupBorder, thin()});
        paintSign({tab.x + metrics::padding + 4, tab.center().y}, false, palette_.mutedText);
        text({tab.x + metrics::padding + metrics::signWidth, tab.center().y}, scene_.group(frame.group).title,
             TextStyle::Row, Align::Left, palette_.text);
    }

    /// Those that stand out come last, on top.
    void paintLinks() {
        std::vector<std::pair<LinkLook, int>> links;
        for (const auto& entry : scene_.geometry->links.query(area_.grown(hasText() ? overreach : 0))) {
            content_ = content_.value_or(entry.bounds).united(entry.bounds);
            links.emplace_back(looks_.ofLink(entry.item), entry.item);
        }
        std::ranges::sort(links);
        for (const auto& [look, link] : links) {
            paintLink(link, look);
        }
        for (const auto& [look, link] : std::span(links).first(hasText() ? links.size() : 0)) {
            faded_ = look == LinkLook::Faded;
            paintOperand(link);
        }
    }

    Rgb colorOf(LinkLook look) const {
        switch (look) {
        case LinkLook::Upstream: return palette_.upstream;
        case LinkLook::Downstream: return palette_.downstream;
        case LinkLook::Hovered: return palette_.text;
        case LinkLook::Selected: return palette_.accent;
        default: return zoom_ < leastZoomForText ? mix(palette_.edge, palette_.canvas, 0.35) : palette_.edge;
        }
    }

    void paintLink(int link, LinkLook look) {
        faded_ = look == LinkLook::Faded;
        const bool lit = look > LinkLook::Faded;
        const bool horizontal = scene_.settings.horizontal;
        const bool backward = scene_.runsBackward(link);
        const Stroke stroke{shade(colorOf(look)), lit && hasText() ? 1.8 * thin() : thin(), backward};
        const std::span<const Point> path = scene_.pathOf(link);
        if (zoom_ < leastZoomForShapes) {
            for (std::size_t i = 1; i < path.size(); ++i) {
                surface_.line(path[i - 1], path[i], stroke);
            }
            return;
        }
        const auto behindTip = [&, tip = path.back()](double along, double across) {
            along = backward ? -along : along;
            return horizontal ? Point{tip.x - along, tip.y + across} : Point{tip.x + across, tip.y - along};
        };
        shaft_.assign(path.begin(), path.end());
        shaft_.back() = hasText() ? behindTip(arrowLength / 2, 0) : path.back();
        surface_.path(shaft_, horizontal, stroke);
        if (hasText()) {
            surface_.triangle({path.back(), behindTip(arrowLength, arrowHalfWidth),
                               behindTip(arrowLength, -arrowHalfWidth)},
                              stroke.color);
            paintLabel(link, look);
        }
    }

    void paintLabel(int link, LinkLook look) {
        if (const Card::Label* label = scene_.labelOf(link)) {
            const Rect rect = scene_.labelRect(link);
            if (looks_.isSelected(label->tensor)) {
                surface_.fill({rect.x - 3, rect.y, rect.width + 6, rect.height}, 3, palette_.selection);
            }
            const Rgb color = look > LinkLook::Faded ? colorOf(look) : palette_.edgeText;
            constexpr double half = metrics::labelHeight / 2;
            text({rect.x, rect.y + half}, label->text, TextStyle::Label, Align::Left, color);
            text({rect.x, rect.bottom() - half}, label->scale, TextStyle::Label, Align::Left, color);
        }
    }

    /// On the edge, just before its arrowhead.
    void paintOperand(int link) {
        const Point tip = scene_.pathOf(link).back();
        const double back = (scene_.runsBackward(link) ? -1 : 1) * (arrowLength + operandRadius - 1);
        const Point anchor =
            scene_.settings.horizontal ? Point{tip.x - back, tip.y} : Point{tip.x, tip.y - back};
        if (const std::string mark = scene_.card(scene_.link(link).to).markOf(scene_.link(link).slot);
            !mark.empty()) {
            surface_.fill(Rect::around(anchor, operandRadius), operandRadius, shade(palette_.raised));
            text(anchor, mark, TextStyle::Label, Align::Center, palette_.text);
        }
    }

    /// Inputs, outputs and groups are paler than operators.
    Rgb headerColor(int node, const NodeLook& look) const {
        const Rgb family = palette_.of(scene_.card(node).family);
        if (scene_.node(node).kind == Node::Kind::Operator) {
            return look.tint.value_or(family);
        }
        return look.tint.value_or(scene_.node(node).isTerminal() ? palette_.raised
                                                                 : mix(palette_.node, family, 0.22));
    }

    Rgb titleColor(int node, const NodeLook& look) const {
        if (look.tint) {
            return textColorOn(*look.tint);
        }
        return scene_.node(node).kind == Node::Kind::Operator ? palette_.headerText : palette_.text;
    }

    void paintSpeck(const SpatialIndex::Entry& entry) {
        const NodeLook look = looks_.ofNode(entry.item, palette_);
        faded_ = look.faded;
        Rect rect = entry.bounds;
        rect.width = std::max(rect.width, pixel_);
        rect.height = std::max(rect.height, pixel_);
        surface_.fill(rect, 0, shade(speckColor(scene_, entry.item, look, palette_)));
        if (zoom_ >= leastZoomForCaptions) {
            captions_.paint(rect, scene_.card(entry.item).title, shade(palette_.mutedText));
        }
    }

    void paintPlate(int node) {
        const NodeLook look = looks_.ofNode(node, palette_);
        faded_ = look.faded;
        const Rect plate = plateOf(scene_.rectOf(node), pixel_);
        const double radius =
            scene_.node(node).isTerminal() ? std::min(plate.height / 2, 7 * pixel_) : 3 * pixel_;
        surface_.fill(plate, radius, shade(headerColor(node, look)));
        if (scene_.node(node).kind != Node::Kind::Operator) {
            surface_.outline(plate, radius, {shade(palette_.edge), pixel_});
        }
        const std::string& title = scene_.card(node).title;
        if (!paintTitleOn(plate, title, shade(titleColor(node, look)), pixel_, surface_)) {
            captions_.paint(plate, title, shade(palette_.mutedText));
        }
        paintRing(plate.grown(2 * pixel_), radius + 2 * pixel_, look);
    }

    void paintRing(const Rect& rect, double radius, const NodeLook& look) {
        if (look.selected || look.hovered) {
            const Rgb ring = look.selected ? palette_.accent : mix(palette_.accent, palette_.canvas, 0.55);
            surface_.outline(rect, radius, {ring, std::max(2.0, 2 * pixel_)});
        }
    }

    void paintDot(Point center, double radius, Rgb color, Rgb rim) {
        const double outer = 1.35 * radius;
        surface_.fill(Rect::around(center, outer), outer, rim);
        surface_.fill(Rect::around(center, radius), radius, color);
    }

    void paintHandles() {
        for (const Handle& handle :
             looks_.handled < 0 ? std::vector<Handle>() : scene_.handlesOf(looks_.handled)) {
            paintDot(handle.at, 3.4, palette_.node, palette_.accent);
        }
    }

    Rect asPainted(const Rect& card) const {
        return hasText() || zoom_ < leastZoomForShapes ? card : plateOf(card, pixel_);
    }

    Point markGrain() const { return {markGrainInPixels * pixel_, markGrainInPixels * pixel_}; }

    void paintBeacons() {
        for (const auto& entry : looks_.beacons.queryCoarsely(area_, markGrain())) {
            const Rect rect = asPainted(entry.bounds);
            paintDot({rect.right(), rect.y}, 4 * pixel_,
                     looks_.ofNode(entry.item, palette_).beacon.value_or(palette_.accent), palette_.canvas);
        }
    }

    void paintCard(int node) {
        const Card& card = scene_.card(node);
        const Rect& rect = scene_.rectOf(node);
        const NodeLook look = looks_.ofNode(node, palette_);
        faded_ = look.faded;
        const bool pill = scene_.node(node).isTerminal() && card.rows.empty();
        const double radius = pill ? metrics::headerHeight / 2 : metrics::cornerRadius;
        const Rgb header = headerColor(node, look);
        const bool plain = scene_.node(node).kind == Node::Kind::Operator;
        const Stroke border{shade(plain ? mix(header, palette_.nodeBorder, 0.6) : palette_.edge), thin()};
        if (scene_.node(node).kind == Node::Kind::Group) {
            paintPile(node, border);
        }
        if (card.rows.empty()) {
            surface_.fill(rect, radius, shade(header));
        } else {
            surface_.fill(rect, radius, shade(palette_.node));
            surface_.outline(rect.grown(-thin() / 2), radius, border);
            surface_.fillTop({rect.x, rect.y, rect.width, metrics::headerHeight}, radius, shade(header));
        }
        if (!plain) {
            surface_.outline(rect.grown(-thin() / 2), radius, border);
        }
        paintHeader(node, titleColor(node, look));
        for (int row = 0; row < countOf(card.rows); ++row) {
            paintRow(card.rows[row], scene_.rowRect(node, row));
        }
        paintRing(rect.grown(3), radius + 3, look);
        paintBadge(rect, looks_.badgeOf(node), look.beacon);
    }

    /// More cards show behind a group: one, or two if it repeats.
    void paintPile(int node, const Stroke& border) {
        for (int depth = scene_.group(scene_.node(node).group).repeats > 0 ? 2 : 1; depth > 0; --depth) {
            Rect behind = scene_.rectOf(node);
            behind.x += 4 * depth;
            behind.y += 4 * depth;
            behind.height -= 8 * depth;
            surface_.fill(behind, metrics::cornerRadius, shade(palette_.node));
            surface_.outline(behind, metrics::cornerRadius, border);
        }
    }

    void paintHeader(int node, Rgb color) {
        const Card& card = scene_.card(node);
        const Rect& rect = scene_.rectOf(node);
        const double y = card.rows.empty() ? rect.center().y : rect.y + metrics::headerHeight / 2;
        const bool isGroup = scene_.node(node).kind == Node::Kind::Group;
        const double padding =
            metrics::padding + (scene_.node(node).isTerminal() ? metrics::signWidth / 4 : 0);
        if (isGroup) {
            paintSign({rect.x + padding + 4, y}, true, color);
        }
        if (card.rows.empty() && card.detail.empty()) {
            text({rect.center().x, y}, card.title, TextStyle::Title, Align::Center, color);
            return;
        }
        text({rect.x + padding + (isGroup ? metrics::signWidth : 0), y}, card.title, TextStyle::Title,
             Align::Left, color);
        text({rect.right() - padding, y}, card.detail, TextStyle::Label, Align::Right,
             scene_.node(node).isTerminal() ? palette_.mutedText : color);
    }

    void paintRow(const Row& row, const Rect& rect) {
        if (looks_.isSelected(row.tensor)) {
            surface_.fill({rect.x + 3, rect.y, rect.width - 6, rect.height}, 3, palette_.selection);
        }
        const Rgb quiet = row.kind == Row::Kind::Missing ? palette_.error : palette_.text;
        const double y = rect.center().y;
        text({rect.x + metrics::padding, y}, row.label, TextStyle::Row, Align::Left, palette_.mutedText);
        text({rect.right() - metrics::padding, y}, row.value, TextStyle::Row, Align::Right,
             row.isLink() ? palette_.accent : quiet);
    }

    void paintBadge(const Rect& card, const std::string& badge, std::optional<Rgb> color) {
        if (badge.empty()) {
            return;
        }
        const double width = usualMeasure().widthOf(badge, TextStyle::Label) + 10;
        const Rect rect{card.right() + 10 - width, card.y - 16, width, 15};
        surface_.fill(rect, rect.height / 2, shade(color.value_or(palette_.node)));
        surface_.outline(rect, rect.height / 2, {shade(color ? palette_.canvas : palette_.edge), thin()});
        text(rect.center(), badge, TextStyle::Label, Align::Center,
             color ? textColorOn(*color) : palette_.text);
    }

    /// Where marks would hide each other, only the first is painted.
    void paintProblems() {
        const double radius = std::max(markRadius, 6 * pixel_);
        std::set<std::tuple<Severity, long, long>> taken;
        for (const auto& [node, severity] : looks_.problems) {
            const Rect& rect = scene_.rectOf(node);
            if (rect.grown(radius).touches(area_) &&
                taken.emplace(severity, std::lround(rect.x / radius / 2), std::lround(rect.y / radius / 2))
                    .second) {
                paintProblem(asPainted(rect), severity, radius);
            }
        }
    }

    /// An error is a cross in a disc and a warning a stroke in a triangle, so colour is not the only sign.
    void paintProblem(const Rect& card, Severity severity, double radius) {
        const bool isError = severity == Severity::Error;
        const Rgb color = isError ? palette_.error : palette_.warning;
        const Stroke sign{palette_.canvas, radius / 4.5};
        const auto at = [&](double x, double y) { return Point{card.x + x * radius, card.y + y * radius}; };
        if (hasText()) {
            surface_.outline(card, metrics::cornerRadius, {color, std::max(isError ? 2 : 1.5, pixel_)});
        }
        surface_.fill(Rect::around(at(0, 0), 1.2 * radius), 1.2 * radius, palette_.canvas);
        if (isError) {
            surface_.fill(Rect::around(at(0, 0), radius), radius, color);
            surface_.line(at(-0.36, -0.36), at(0.36, 0.36), sign);
            surface_.line(at(-0.36, 0.36), at(0.36, -0.36), sign);
        } else {
            surface_.triangle({at(0, -1.05), at(1.05, 0.8), at(-1.05, 0.8)}, color);
            surface_.line(at(0, -0.35), at(0, 0.12), sign);
            surface_.line(at(0, 0.48), at(0, 0.5), sign);
        }
    }

    const Scene& scene_;
    const Palette& palette_;
    const Looks& looks_;
    Surface& surface_;
    Rect area_;
    double zoom_;
    /// The size of a pixel, in points.
    double pixel_;
    Captions captions_;
    /// Around the cards and edges that were painted.
    std::optional<Rect> content_;
    /// Of what is being painted.
    bool faded_ = false;
    std::vector<Point> shaft_;
};

} // namespace

void paintScene(const Scene& scene, const View& view, const Palette& palette, const Looks& looks,
                Surface& surface) {
    ScenePainter(scene, view, palette, looks, surface).paint();
}

Rgb speckColor(const Scene& scene, int node, const NodeLook& look, const Palette& palette) {
    return look.tint.value_or(scene.node(node).isTerminal() ? palette.edge
                                                            : palette.of(scene.card(node).family));
}

} // namespace circlet::scene
