#pragma once

#include "core/analysis/statistics.h"

#include <QImage>
#include <QWidget>

namespace circlet {

/// A slice in colour, with its scale. The pointer reads a cell, and a click asks for it in the table.
class HeatMapView : public QWidget {
    Q_OBJECT

public:
    static constexpr std::int64_t maxSide = 512;

    explicit HeatMapView(QWidget* parent = nullptr);

    void setMap(HeatMap map, const Slice& slice);
    const HeatMap& map() const { return map_; }

signals:
    void picked(std::int64_t row, std::int64_t column);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRect area() const;
    QColor colorOf(double value) const;
    QImage picture(QSize size) const;
    std::optional<QPoint> cellAt(QPoint position) const;
    std::pair<std::int64_t, std::int64_t> placeOf(QPoint cell) const;
    void paintScale(QPainter& painter, const QRect& line) const;

    HeatMap map_;
    Slice slice_;
    QImage picture_;
    QString reading_;
};

} // namespace circlet
