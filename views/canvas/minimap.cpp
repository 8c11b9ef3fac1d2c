#include "views/canvas/minimap.h"

#include "views/canvas/parts.h"
#include "views/canvas/preferences.h"
#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace circlet::canvas {
namespace {

constexpr QSize uprightMap(112, 208);
constexpr int mapMargin = 12;
constexpr double mapPadding = 6;
constexpr double largestScale = 0.09;
constexpr double smallestScale = 0.035;

/// One direction of the map. If the scene is longer than the map shows, the map scrolls by the same share
/// of its way as the view has come.
struct MapAxis {
    double start = 0;
    double length = 0;
    double shown = 0;

    bool scrolls() const { return length > shown; }
    double origin(double viewCenter) const {
        return start +
               (length - shown) * (scrolls() ? std::clamp((viewCenter - start) / length, 0.0, 1.0) : 0.5);
    }
    double viewCenterAt(double offset) const {
        return scrolls() ? start + length * offset / shown : origin(0) + offset;
    }
};

std::array<MapAxis, 2> axesOf(const Rect& bounds, QSizeF map, double scale) {
    const Rect all = bounds.grown(mapPadding / scale);
    return {MapAxis{all.x, all.width, map.width() / scale}, MapAxis{all.y, all.height, map.height() / scale}};
}

} // namespace

Minimap::Minimap(Parts& parts, QWidget* canvas) : QWidget(canvas), parts_(parts) {
    setObjectName("minimap");
    setAccessibleName(tr("Minimap"));
    setCursor(Qt::ArrowCursor);
    setAttribute(Qt::WA_NoMousePropagation);
    hide();
    connect(&parts.camera, &Camera::moved, this, &Minimap::refresh);
}

void Minimap::refresh() {
    const scene::Scene* scene = parts_.scene();
    const QSize size = preferences().horizontal ? uprightMap.transposed() : uprightMap;
    const QSize room = parentWidget()->size();
    setGeometry(
        {QPoint(room.width() - size.width() - mapMargin, room.height() - size.height() - mapMargin), size});
    setVisible(scene != nullptr && preferences().minimap && room.width() > 4 * size.width() &&
               room.height() > size.height() + 2 * mapMargin &&
               (grip_ || !parts_.camera.visible().contains(scene->geometry->bounds)));
    update();
}

double Minimap::scale() const {
    const Rect& all = parts_.scene()->geometry->bounds;
    const double across = (width() - 2 * mapPadding) / std::max(1.0, all.width);
    const double down = (height() - 2 * mapPadding) / std::max(1.0, all.height);
    // The map is never closer than the canvas: the view's mark must fit into it.
    const double farthest = std::min(smallestScale, parts_.camera.zoom() / 12);
    return std::min(largestScale, std::max(std::min(across, down), farthest));
}

Rect Minimap::area() const {
    const auto [x, y] = axesOf(parts_.scene()->geometry->bounds, size(), scale());
    const Point center = parts_.camera.visible().center();
    return {x.origin(center.x), y.origin(center.y), x.shown, y.shown};
}

Point Minimap::centerFor(QPointF position) const {
    const auto [x, y] = axesOf(parts_.scene()->geometry->bounds, size(), scale());
    return {x.viewCenterAt(position.x() / scale()), y.viewCenterAt(position.y() / scale())};
}

QRectF Minimap::viewMark() const {
    const Rect view = parts_.camera.visible();
    const Rect shown = area();
    return {QPointF(view.x - shown.x, view.y - shown.y) * scale(), QSizeF(view.width, view.height) * scale()};
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme::color(Color::Border));
    painter.setBrush(theme::color(Color::Surface));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    const QRect inner = rect().adjusted(3, 3, -3, -3);
    painter.setClipRect(inner);
    {
        const Rect shown = area();
        QtSurface surface(painter, {shown.x, shown.y}, scale(), parts_.fonts);
        scene::paintScene(*parts_.scene(), {shown, scale()}, currentPalette(), parts_.emphasis, surface);
    }
    QColor accent = theme::color(Color::Accent);
    painter.setPen(accent);
    accent.setAlphaF(0.1F);
    painter.setBrush(accent);
    painter.drawRoundedRect(QRectF(viewMark().toRect() & inner).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2);
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) {
        return;
    }
    if (!viewMark().contains(event->position())) {
        const Rect shown = area();
        parts_.camera.jumpTo(
            {shown.x + event->position().x() / scale(), shown.y + event->position().y() / scale()});
    }
    grip_ = viewMark().center() - event->position();
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (grip_) {
        parts_.camera.jumpTo(centerFor(event->position() + *grip_));
    }
}

void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_.reset();
    refresh();
}

} // namespace circlet::canvas
