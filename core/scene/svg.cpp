#include "core/scene/svg.h"

#include "core/base/text.h"
#include "core/scene/page.h"

#include <fmt/format.h>

#include <cmath>

namespace circlet::scene {
namespace {

/// Tenths of a point are fine enough, and keep the file small.
double tenths(double value) {
    return std::round(value * 10) / 10;
}

class SvgSurface final : public Surface {
public:
    explicit SvgSurface(const Rect& page) : origin_{page.x, page.y} {
        write(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0}\" height=\"{1}\" viewBox=\"0 0 {0} {1}\" "
            "font-family=\"Inter, 'Segoe UI', Helvetica, Arial, sans-serif\" stroke-linecap=\"round\" "
            // Inter would draw the x of "3x3" as ×.
            "style=\"font-variant-ligatures:none\">\n",
            std::ceil(page.width), std::ceil(page.height));
    }

    std::string finish() { return std::move(svg_) + "</svg>\n"; }

    void fill(const Rect& rect, double radius, Rgb color) override {
        write("<rect {} fill=\"#{:06x}\"/>\n", placeOf(rect, radius), color);
    }

    void fillTop(const Rect& rect, double radius, Rgb color) override {
        write("<path d=\"M{0}v{1}a{2} {2} 0 0 1 {2} -{2}h{3}a{2} {2} 0 0 1 {2} {2}v{4}z\" "
              "fill=\"#{5:06x}\"/>\n",
              pair({rect.x, rect.bottom()}), radius - rect.height, radius, rect.width - 2 * radius,
              rect.height - radius, color);
    }

    void outline(const Rect& rect, double radius, const Stroke& stroke) override {
        write("<rect {} {}/>\n", placeOf(rect, radius), penOf(stroke));
    }

    void triangle(const std::array<Point, 3>& corners, Rgb color) override {
        write("<path d=\"M{}L{}L{}z\" fill=\"#{:06x}\"/>\n", pair(corners[0]), pair(corners[1]),
              pair(corners[2]), color);
    }

    void line(Point from, Point to, const Stroke& stroke) override {
        write("<path d=\"M{}L{}\" {}/>\n", pair(from), pair(to), penOf(stroke));
    }

    void path(std::span<const Point> points, bool horizontal, const Stroke& stroke) override {
        write("<path d=\"M{}", pair(points.front()));
        for (std::size_t i = 1; i < points.size(); ++i) {
            const layout::Curve curve = layout::curveBetween(points[i - 1], points[i], horizontal);
            if (curve.isStraight()) {
                write("L{}", pair(curve.end));
            } else {
                write("C{} {} {}", pair(curve.control1), pair(curve.control2), pair(curve.end));
            }
        }
        write("\" {}/>\n", penOf(stroke));
    }

    void scaledText(Point anchor, const std::string& text, TextStyle style, double scale, Align align,
                    Rgb color) override {
        constexpr std::array anchors{"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
        write("<text x=\"{}\" y=\"{}\" font-size=\"{}\"{}{} fill=\"#{:06x}\">{}</text>\n",
              tenths(anchor.x - origin_.x), tenths(anchor.y - origin_.y + scale * baselineDrop(style)),
              tenths(scale * fontSize(style)), style == TextStyle::Title ? " font-weight=\"600\"" : "",
              anchors[static_cast<std::size_t>(align)], color, xmlEscaped(text));
    }

private:
    template <class... Arguments>
    void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
        svg_ += fmt::format(format, std::forward<Arguments>(arguments)...);
    }

    std::string pair(Point point) const {
        return fmt::format("{} {}", tenths(point.x - origin_.x), tenths(point.y - origin_.y));
    }

    std::string placeOf(const Rect& rect, double radius) const {
        return fmt::format(R"(x="{}" y="{}" width="{}" height="{}" rx="{}")", tenths(rect.x - origin_.x),
                           tenths(rect.y - origin_.y), tenths(rect.width), tenths(rect.height),
                           tenths(radius));
    }

    static std::string penOf(const Stroke& stroke) {
        return fmt::format(R"(fill="none" stroke="#{:06x}"{}{})", stroke.color,
                           stroke.width == 1 ? "" : fmt::format(" stroke-width=\"{}\"", tenths(stroke.width)),
                           stroke.dashed ? " stroke-dasharray=\"4 3\"" : "");
    }

    Point origin_;
    std::string svg_;
};

} // namespace

std::string svgOf(const Scene& scene, const Palette& palette, const Looks& looks) {
    const Rect page = pageOf(scene, looks);
    SvgSurface surface(page);
    paintPage(scene, {.area = page}, palette, looks, surface);
    return surface.finish();
}

} // namespace circlet::scene
