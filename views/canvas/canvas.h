#pragma once

#include "core/scene/pick.h"
#include "views/canvas/graph_view.h"

#include <QTimer>

namespace circlet::canvas {

/// Paints the scene, and turns mouse and keys into selections and moves.
class Canvas : public QWidget {
    Q_OBJECT

public:
    Canvas(Parts& parts, QWidget* parent);

    GraphHit hitAt(QPointF position) const;

signals:
    void contextMenuRequested(QPoint globalPosition, const circlet::GraphHit& hit);
    void reconnectRequested(circlet::OpId op, int slot, circlet::TensorId tensor);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Drag {
        enum class Kind : std::uint8_t { Pan, Band, Wire };

        Kind kind = Kind::Pan;
        /// It has gone too far to be a click.
        bool moving = false;
        QPointF pressedAt;
        QPointF at;
        /// In the scene, which may scroll meanwhile.
        scene::Point start;
        GraphHit hit;
    };

    scene::Pick pickAt(QPointF position) const;
    /// Of the selected card, which alone has any.
    std::optional<GraphHit> handleAt(QPointF position) const;
    std::vector<Object> objectsAt(const scene::Pick& pick) const;
    /// The tensor that a wire would be connected to there; none if there is none.
    TensorId sourceAt(QPointF position) const;
    void hover(const scene::Pick& pick, bool onHandle = false);
    void click(const QMouseEvent& event);
    void follow(const std::vector<Object>& destinations, QPoint globalPosition);
    void selectBand(const Drag& drag, bool adding);
    void scrollAtEdge();
    void endDrag();
    void paintDrag(QPainter& painter, const Drag& drag) const;
    bool moveByKey(const QKeyEvent& event);

    Parts& parts_;
    std::optional<Drag> drag_;
    /// The last click opened, closed or led somewhere, so a double click has nothing left to do.
    bool clickActed_ = false;
    QTimer edgeScroll_;
};

} // namespace circlet::canvas
