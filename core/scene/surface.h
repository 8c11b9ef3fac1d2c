#pragma once

#include "core/scene/palette.h"
#include "core/scene/spatial_index.h"
#include "core/scene/text_measure.h"

namespace circlet::scene {

struct Stroke {
    Rgb color = 0;
    double width = 1;
    bool dashed = false;
};

enum class Align : std::uint8_t { Left, Center, Right };

/// What a scene is painted on, in its own coordinates: the screen, a bitmap, PDF or SVG.
class Surface {
public:
    virtual ~Surface() = default;

    virtual void fill(const Rect& rect, double radius, Rgb color) = 0;
    /// With only its upper corners round.
    virtual void fillTop(const Rect& rect, double radius, Rgb color) = 0;
    virtual void outline(const Rect& rect, double radius, const Stroke& stroke) = 0;
    virtual void triangle(const std::array<Point, 3>& corners, Rgb color) = 0;
    virtual void line(Point from, Point to, const Stroke& stroke) = 0;
    /// See `layout::curveBetween`.
    virtual void path(std::span<const Point> points, bool horizontal, const Stroke& stroke) = 0;
    /// `anchor` is at half the height of a capital.
    virtual void scaledText(Point anchor, const std::string& text, TextStyle style, double scale, Align align,
                            Rgb color) = 0;

    void text(Point anchor, const std::string& text, TextStyle style, Align align, Rgb color) {
        scaledText(anchor, text, style, 1, align, color);
    }
};

/// From a text's anchor down to its baseline.
constexpr double baselineDrop(TextStyle style) {
    return 0.36 * fontSize(style);
}

} // namespace circlet::scene
