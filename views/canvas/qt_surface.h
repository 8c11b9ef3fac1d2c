#pragma once

#include "core/scene/surface.h"

#include <QFont>
#include <QGlyphRun>
#include <QList>

#include <unordered_map>

class QPainter;

namespace circlet::canvas {

/// The theme's font in the scene's styles. Unhinted, so that text is as wide at every zoom.
class SceneFonts {
public:
    struct Shaped {
        QList<QGlyphRun> runs;
        double width = 0;
        double ascent = 0;
    };

    SceneFonts();

    const QFont& font(scene::TextStyle style) const { return fonts_[static_cast<std::size_t>(style)]; }
    scene::TextMeasure measure() const;
    /// Remembered, since shaping costs more than painting. For one thread.
    const Shaped& shaped(const std::string& text, scene::TextStyle style);

private:
    std::array<QFont, scene::textStyles.size()> fonts_;
    std::array<std::unordered_map<std::string, Shaped>, scene::textStyles.size()> shaped_;
};

/// Paints with `origin` at the painter's own origin, and leaves the painter as it found it.
class QtSurface final : public scene::Surface {
public:
    QtSurface(QPainter& painter, scene::Point origin, double zoom, SceneFonts& fonts);
    ~QtSurface() override;
    QtSurface(const QtSurface&) = delete;
    QtSurface& operator=(const QtSurface&) = delete;

    void fill(const scene::Rect& rect, double radius, scene::Rgb color) override;
    void fillTop(const scene::Rect& rect, double radius, scene::Rgb color) override;
    void outline(const scene::Rect& rect, double radius, const scene::Stroke& stroke) override;
    void triangle(const std::array<scene::Point, 3>& corners, scene::Rgb color) override;
    void line(scene::Point from, scene::Point to, const scene::Stroke& stroke) override;
    void path(std::span<const scene::Point> points, bool horizontal, const scene::Stroke& stroke) override;
    void scaledText(scene::Point anchor, const std::string& text, scene::TextStyle style, double scale,
                    scene::Align align, scene::Rgb color) override;

private:
    QRectF local(const scene::Rect& rect) const;
    /// On the middle of a pixel, where a thin line is sharp.
    QPointF local(scene::Point point) const;
    void usePen(const scene::Stroke& stroke);

    QPainter& painter_;
    scene::Point origin_;
    double zoom_;
    SceneFonts& fonts_;
};

} // namespace circlet::canvas
