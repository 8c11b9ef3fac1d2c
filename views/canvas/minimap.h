#pragma once

#include "core/scene/overview.h"

#include <QPixmap>
#include <QWidget>

namespace circlet::canvas {

struct Parts;

/// The whole graph in a corner of the canvas, shown while some of it is out of sight.
class Minimap : public QWidget {
    Q_OBJECT

public:
    Minimap(Parts& parts, QWidget* canvas);

    /// Shows, hides and places it.
    void refresh();
    /// The scene or its marks have changed.
    void redraw();

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    scene::Overview overview() const;
    QRectF viewMark() const;
    QPixmap drawn() const;
    void centerViewAt(QPointF position);

    Parts& parts_;
    /// Null while it is out of date.
    QPixmap picture_;
    /// From the pointer to the middle of the view's mark, while that is dragged.
    std::optional<QPointF> grip_;
};

} // namespace circlet::canvas
