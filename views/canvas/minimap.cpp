#include "views/canvas/minimap.h"

#include "views/canvas/parts.h"
#include "views/canvas/preferences.h"
#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>

namespace circlet::canvas {
namespace {

constexpr QSize uprightMap(96, 240);
constexpr int mapMargin = 12;
constexpr double mapPadding = 8;
constexpr double smallestViewMark = 6;

} // namespace

Minimap::Minimap(Parts& parts, QWidget* canvas) : QWidget(canvas), parts_(parts) {
    setObjectName("minimap");
    setAccessibleName(tr("Minimap"));
    setCursor(Qt::ArrowCursor);
    setAttribute(Qt::WA_NoMousePropagation);
    hide();
    connect(&parts.camera, &Camera::moved, this, &Minimap::refresh);
    connect(&Theme::instance(), &Theme::changed, this, &Minimap::redraw);
}

void Minimap::refresh() {
    const scene::Scene* scene = parts_.scene();
    const QSize size = preferences().horizontal ? uprightMap.transposed() : uprightMap;
    const QSize room = parentWidget()->size();
    setGeometry(
        {QPoint(room.width() - size.width() - mapMargin, room.height() - size.height() - mapMargin), size});
    setVisible(scene != nullptr && preferences().minimap && room.width() > 2 * size.width() + 200 &&
               room.height() > size.height() + 2 * mapMargin &&
               (grip_ || !parts_.camera.visible().contains(scene->geometry->bounds)));
    update();
}

void Minimap::redraw() {
    picture_ = {};
    update();
}

scene::Overview Minimap::overview() const {
    return {*parts_.scene(), {mapPadding, mapPadding, width() - 2 * mapPadding, height() - 2 * mapPadding}};
}

QRectF Minimap::viewMark() const {
    const Rect view = overview().toMap(parts_.camera.visible());
    QRectF mark(0, 0, std::max(view.width, smallestViewMark), std::max(view.height, smallestViewMark));
    mark.moveCenter({view.center().x, view.center().y});
    return mark;
}

QPixmap Minimap::drawn() const {
    QPixmap picture(size() * devicePixelRatio());
    picture.setDevicePixelRatio(devicePixelRatio());
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme::color(Color::Border));
    painter.setBrush(theme::color(Color::Surface));
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    QtSurface surface(painter, {}, 1, parts_.fonts);
    overview().paint(currentPalette(), parts_.emphasis, surface);
    return picture;
}

void Minimap::paintEvent(QPaintEvent* /*event*/) {
    if (picture_.size() != size() * devicePixelRatio()) {
        picture_ = drawn();
    }
    QPainter painter(this);
    painter.drawPixmap(0, 0, picture_);
    painter.setRenderHint(QPainter::Antialiasing);
    QColor accent = theme::color(Color::Accent);
    painter.setPen(accent);
    accent.setAlphaF(0.1F);
    painter.setBrush(accent);
    const QRect mark = (viewMark() & rect().adjusted(3, 3, -3, -3)).toRect();
    painter.drawRoundedRect(QRectF(mark).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2);
}

void Minimap::centerViewAt(QPointF position) {
    const Rect& all = parts_.scene()->geometry->bounds;
    const Point point = overview().toScene({position.x(), position.y()});
    parts_.camera.jumpTo({std::clamp(point.x, all.x, all.right()), std::clamp(point.y, all.y, all.bottom())});
}

void Minimap::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) {
        return;
    }
    if (!viewMark().contains(event->position())) {
        centerViewAt(event->position());
    }
    grip_ = viewMark().center() - event->position();
}

void Minimap::mouseMoveEvent(QMouseEvent* event) {
    if (grip_) {
        centerViewAt(event->position() + *grip_);
    }
}

void Minimap::mouseReleaseEvent(QMouseEvent* /*event*/) {
    grip_.reset();
    refresh();
}

} // namespace circlet::canvas
