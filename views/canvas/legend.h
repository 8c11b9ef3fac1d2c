#pragma once

#include "views/canvas/graph_overlay.h"

#include <QFrame>

namespace circlet::canvas {

/// Says what an overlay's colours mean, in a corner of the canvas.
class Legend : public QFrame {
    Q_OBJECT

public:
    explicit Legend(QWidget* canvas);

    /// Null hides it. `hottest` is the top of the scale, if there is one.
    void show(const GraphOverlay* overlay, std::optional<double> hottest);

signals:
    void closeRequested();

private:
    QWidget* content_ = nullptr;
};

} // namespace circlet::canvas
