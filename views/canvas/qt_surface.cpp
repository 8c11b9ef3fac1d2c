#include "views/canvas/qt_surface.h"

#include "core/layout/graph.h"
#include "views/theme.h"

#include <QFontMetricsF>
#include <QPaintEngine>
#include <QPainter>
#include <QPainterPath>
#include <QTextLayout>

#include <cmath>

namespace circlet::canvas {
namespace {

constexpr std::size_t mostShapedTexts = 8000;

} // namespace

SceneFonts::SceneFonts() {
    for (const scene::TextStyle style : scene::textStyles) {
        QFont font = theme::font();
        font.setPixelSize(scene::fontSize(style));
        font.setWeight(style == scene::TextStyle::Title ? QFont::DemiBold : QFont::Normal);
        font.setHintingPreference(QFont::PreferNoHinting);
        font.setKerning(false);
        font.setStyleStrategy(
            static_cast<QFont::StyleStrategy>(font.styleStrategy() | QFont::NoSubpixelAntialias));
        fonts_[static_cast<std::size_t>(style)] = font;
    }
}

scene::TextMeasure SceneFonts::measure() const {
    scene::TextMeasure measure;
    for (const scene::TextStyle style : scene::textStyles) {
        const QFontMetricsF metrics(font(style));
        for (int code = ' '; code < 256; ++code) {
            if (const QChar character(code); character.isPrint()) {
                measure.setAdvance(style, static_cast<unsigned char>(code),
                                   static_cast<float>(metrics.horizontalAdvance(character)));
            }
        }
    }
    return measure;
}

const SceneFonts::Shaped& SceneFonts::shaped(const std::string& text, scene::TextStyle style) {
    auto& known = shaped_[static_cast<std::size_t>(style)];
    if (known.size() >= mostShapedTexts) {
        known.clear();
    }
    const auto [entry, added] = known.try_emplace(text);
    if (added) {
        QTextLayout layout(QString::fromStdString(text), font(style));
        QTextOption leftToRight;
        leftToRight.setTextDirection(Qt::LeftToRight);
        layout.setTextOption(leftToRight);
        layout.beginLayout();
        const QTextLine line = layout.createLine();
        layout.endLayout();
        entry->second = {layout.glyphRuns(), line.naturalTextWidth(), line.ascent()};
    }
    return entry->second;
}

QtSurface::QtSurface(QPainter& painter, scene::Point origin, double zoom, SceneFonts& fonts)
    : painter_(painter), origin_{std::round(origin.x * zoom) / zoom, std::round(origin.y * zoom) / zoom},
      zoom_(zoom), fonts_(fonts) {
    painter_.save();
    painter_.scale(zoom, zoom);
    painter_.setRenderHint(QPainter::Antialiasing);
    painter_.setBrush(Qt::NoBrush);
}

QtSurface::~QtSurface() {
    painter_.restore();
}

QRectF QtSurface::local(const scene::Rect& rect) const {
    return {rect.x - origin_.x, rect.y - origin_.y, rect.width, rect.height};
}

QPointF QtSurface::local(scene::Point point) const {
    const double half = 0.5 / zoom_;
    return {point.x - origin_.x + half, point.y - origin_.y + half};
}

void QtSurface::usePen(const scene::Stroke& stroke) {
    // Qt has a much faster way to draw pens of one pixel, which rounding must not lose.
    const bool hairline = stroke.width * zoom_ < 1.001;
    QPen pen(QColor::fromRgb(stroke.color), hairline ? 0.999 / zoom_ : stroke.width,
             stroke.dashed ? Qt::DashLine : Qt::SolidLine, hairline ? Qt::FlatCap : Qt::RoundCap);
    painter_.setPen(pen);
}

void QtSurface::fill(const scene::Rect& rect, double radius, scene::Rgb color) {
    if (radius == 0) {
        painter_.setRenderHint(QPainter::Antialiasing, false);
        painter_.fillRect(local(rect), QColor::fromRgb(color));
        painter_.setRenderHint(QPainter::Antialiasing);
        return;
    }
    QPainterPath shape;
    shape.addRoundedRect(local(rect), radius, radius);
    painter_.fillPath(shape, QColor::fromRgb(color));
}

void QtSurface::fillTop(const scene::Rect& rect, double radius, scene::Rgb color) {
    const QRectF box = local(rect);
    QPainterPath shape(box.bottomLeft());
    shape.arcTo(box.left(), box.top(), 2 * radius, 2 * radius, 180, -90);
    shape.arcTo(box.right() - 2 * radius, box.top(), 2 * radius, 2 * radius, 90, -90);
    shape.lineTo(box.bottomRight());
    painter_.fillPath(shape, QColor::fromRgb(color));
}

void QtSurface::outline(const scene::Rect& rect, double radius, const scene::Stroke& stroke) {
    usePen(stroke);
    painter_.drawRoundedRect(local(rect), radius, radius);
}

void QtSurface::triangle(const std::array<scene::Point, 3>& corners, scene::Rgb color) {
    QPainterPath shape(local(corners[0]));
    shape.lineTo(local(corners[1]));
    shape.lineTo(local(corners[2]));
    painter_.fillPath(shape, QColor::fromRgb(color));
}

void QtSurface::line(scene::Point from, scene::Point to, const scene::Stroke& stroke) {
    usePen(stroke);
    const QRectF ends = local(scene::Rect{from.x, from.y, to.x - from.x, to.y - from.y});
    painter_.drawLine(ends.topLeft(), ends.bottomRight());
}

void QtSurface::path(std::span<const scene::Point> points, bool horizontal, const scene::Stroke& stroke) {
    QPainterPath shape(local(points.front()));
    for (std::size_t i = 1; i < points.size(); ++i) {
        const layout::Curve curve = layout::curveBetween(points[i - 1], points[i], horizontal);
        if (curve.isStraight()) {
            shape.lineTo(local(curve.end));
        } else {
            shape.cubicTo(local(curve.control1), local(curve.control2), local(curve.end));
        }
    }
    usePen(stroke);
    painter_.drawPath(shape);
}

void QtSurface::scaledText(scene::Point anchor, const std::string& text, scene::TextStyle style, double scale,
                           scene::Align align, scene::Rgb color) {
    const SceneFonts::Shaped& shaped = fonts_.shaped(text, style);
    const QPointF start((anchor.x - origin_.x) / scale - shaped.width * static_cast<int>(align) / 2,
                        (anchor.y - origin_.y) / scale + scene::baselineDrop(style));
    const QTransform usual = painter_.transform();
    if (scale != 1) {
        painter_.scale(scale, scale);
    }
    painter_.setPen(QColor::fromRgb(color));
    // As text, so that it can be searched for and copied.
    if (painter_.paintEngine()->type() == QPaintEngine::Pdf) {
        painter_.setFont(fonts_.font(style));
        painter_.drawText(start, QString::fromStdString(text));
    } else {
        for (const QGlyphRun& run : shaped.runs) {
            painter_.drawGlyphRun(start - QPointF(0, shaped.ascent), run);
        }
    }
    if (scale != 1) {
        painter_.setTransform(usual);
    }
}

} // namespace circlet::canvas
