#pragma once

#include "core/layout/geometry.h"

#include <QObject>
#include <QRectF>

namespace circlet::canvas {

using layout::Point;
using layout::Rect;

/// Which part of a scene the canvas shows. It never lets the scene get out of sight.
class Camera : public QObject {
    Q_OBJECT

public:
    struct Shot {
        /// What is at the canvas's top left corner.
        Point origin;
        double zoom = 1;
    };

    const Shot& shot() const { return shot_; }
    double zoom() const { return shot_.zoom; }
    QSizeF size() const { return size_; }
    Rect visible() const;
    Point toScene(QPointF position) const;
    QPointF toScreen(Point point) const;
    QRectF toScreen(const Rect& rect) const;
    /// The zoom at which `rect` fills the canvas.
    double zoomToFit(const Rect& rect) const;

    void resize(QSizeF size);
    void setBounds(const Rect& bounds) { bounds_ = bounds; }

    void setShot(Shot shot);
    void place(Point point, QPointF position, double zoom);
    void centerOn(Point point, double zoom);
    /// Moves as little as it can.
    void ensureVisible(const Rect& rect);

    // What the person does. These emit `steered` first.
    void pan(QPointF pixels);
    void zoomAt(QPointF position, double factor);
    void zoomBy(double factor);
    void zoomIn() { zoomBy(zoomStep); }
    void zoomOut() { zoomBy(1 / zoomStep); }
    void resetZoom() { zoomBy(1 / zoom()); }
    void jumpTo(Point point);
    void fit(const Rect& rect);
    void fitAll() { fit(bounds_); }

signals:
    void moved();
    void resized();
    void steered();

private:
    static constexpr double zoomStep = 1.25;

    double allowedZoom(double zoom) const;

    Shot shot_;
    QSizeF size_{800, 600};
    Rect bounds_;
};

} // namespace circlet::canvas
