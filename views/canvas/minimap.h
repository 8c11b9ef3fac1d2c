#pragma once

#include "views/canvas/camera.h"

#include <QWidget>

namespace circlet::canvas {

struct Parts;

/// A small picture of the graph in a corner of the canvas, shown while some of the graph is out of sight.
/// A long graph would shrink to a line, so the picture scrolls instead, and the map works as a scroll bar:
/// its top stands for the start and its bottom for the end.
class Minimap : public QWidget {
    Q_OBJECT

public:
    Minimap(Parts& parts, QWidget* canvas);

    /// Shows, hides and places it.
    void refresh();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    double scale() const;
    /// The part of the scene that the map shows.
    Rect area() const;
    /// Where the view must be centred for its mark to lie at this position.
    Point centerFor(QPointF position) const;
    QRectF viewMark() const;

    Parts& parts_;
    /// From the pointer to the middle of the view's mark, while that is dragged.
    std::optional<QPointF> grip_;
};

} // namespace circlet::canvas
