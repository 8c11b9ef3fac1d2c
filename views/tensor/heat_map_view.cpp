#include "views/tensor/heat_map_view.h"

#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace circlet {

HeatMapView::HeatMapView(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Heat map"));
    setMouseTracking(true);
    connect(&Theme::instance(), &Theme::changed, this, [this] { picture_ = {}; });
}

void HeatMapView::setMap(HeatMap map, const Slice& slice) {
    map_ = std::move(map);
    slice_ = slice;
    picture_ = {};
    reading_.clear();
    update();
}

QRect HeatMapView::area() const {
    return rect().adjusted(theme::margin(), fontMetrics().height() + 2 * theme::spacing(), -theme::margin(),
                           -theme::spacing());
}

QColor HeatMapView::colorOf(double value) const {
    const ValueRange& range = map_.range;
    if (!std::isfinite(value)) {
        return theme::color(Color::Error);
    }
    if (range.minimum < 0 && range.maximum > 0) {
        return theme::diverging(value / std::max(-range.minimum, range.maximum));
    }
    return theme::heat(range.fractionOf(value));
}

/// Shrinks as the map itself was shrunk, so that no outlier falls between two pixels.
QImage HeatMapView::picture(QSize size) const {
    std::vector<double> cells(static_cast<std::size_t>(size.width()) * size.height());
    for (std::int64_t index = 0; index < std::ssize(map_.cells); ++index) {
        const std::int64_t y = index / map_.columns * size.height() / map_.rows;
        const std::int64_t x = index % map_.columns * size.width() / map_.columns;
        keepMoreExtreme(cells[y * size.width() + x], map_.cells[index]);
    }
    QImage image(size, QImage::Format_RGB32);
    for (int index = 0; index < std::ssize(cells); ++index) {
        image.setPixel(index % size.width(), index / size.width(), colorOf(cells[index]).rgb());
    }
    return image;
}

void HeatMapView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Surface));
    if (map_.cells.empty() || area().isEmpty()) {
        return;
    }
    const QSize size =
        QSize(static_cast<int>(map_.columns), static_cast<int>(map_.rows)).boundedTo(area().size());
    if (picture_.size() != size) {
        picture_ = picture(size);
    }
    painter.drawImage(area(), picture_);
    const QRect line(theme::margin(), theme::spacing(), area().width(), fontMetrics().height());
    painter.setPen(theme::color(Color::Text));
    const bool isShrunk =
        map_.rows < slice_.rows || map_.columns < slice_.columns || size.height() < map_.rows;
    const QString title = (isShrunk ? tr("%1 × %2, each pixel its largest magnitude") : tr("%1 × %2"))
                              .arg(slice_.rows)
                              .arg(slice_.columns);
    painter.drawText(line, Qt::AlignLeft, reading_.isEmpty() ? title : reading_);
    if (!map_.range.empty()) {
        paintScale(painter, line);
    }
}

void HeatMapView::paintScale(QPainter& painter, const QRect& line) const {
    constexpr int length = 96;
    const QString highest = QString::number(map_.range.maximum, 'g', 4);
    const int left = line.right() - fontMetrics().horizontalAdvance(highest) - theme::spacing() - length;
    for (int step = 0; step < length; ++step) {
        const double value = std::lerp(map_.range.minimum, map_.range.maximum, step / (length - 1.0));
        painter.fillRect(left + step, line.top() + 3, 1, line.height() - 6, colorOf(value));
    }
    painter.setPen(theme::color(Color::MutedText));
    painter.drawText(line, Qt::AlignRight, highest);
    painter.drawText(QRect(line.topLeft(), QPoint(left - theme::spacing(), line.bottom())), Qt::AlignRight,
                     QString::number(map_.range.minimum, 'g', 4));
}

std::optional<QPoint> HeatMapView::cellAt(QPoint position) const {
    const QRect map = area();
    if (map_.cells.empty() || map.isEmpty() || !map.contains(position)) {
        return std::nullopt;
    }
    position -= map.topLeft();
    return QPoint(static_cast<int>(position.x() * map_.columns / map.width()),
                  static_cast<int>(position.y() * map_.rows / map.height()));
}

std::pair<std::int64_t, std::int64_t> HeatMapView::placeOf(QPoint cell) const {
    return {(cell.y() * slice_.rows + map_.rows - 1) / map_.rows,
            (cell.x() * slice_.columns + map_.columns - 1) / map_.columns};
}

void HeatMapView::mouseMoveEvent(QMouseEvent* event) {
    reading_.clear();
    if (const auto cell = cellAt(event->pos())) {
        const auto [row, column] = placeOf(*cell);
        const bool isExact = map_.rows == slice_.rows && map_.columns == slice_.columns;
        reading_ = (isExact ? tr("Row %1, column %2: %3") : tr("Near row %1, column %2: %3"))
                       .arg(row)
                       .arg(column)
                       .arg(map_.cells[cell->y() * map_.columns + cell->x()]);
    }
    update();
}

void HeatMapView::mousePressEvent(QMouseEvent* event) {
    if (const auto cell = cellAt(event->pos())) {
        const auto [row, column] = placeOf(*cell);
        emit picked(row, column);
    }
}

void HeatMapView::leaveEvent(QEvent* /*event*/) {
    reading_.clear();
    update();
}

} // namespace circlet
