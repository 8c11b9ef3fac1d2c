#pragma once

#include "core/scene/coloring.h"

#include <QFrame>

namespace circlet::canvas {

/// Says what a colouring's colours mean, in a corner of the canvas.
class Legend : public QFrame {
    Q_OBJECT

public:
    explicit Legend(QWidget* canvas);

    /// Nothing hides it.
    void show(const std::optional<scene::Legend>& legend);

signals:
    void closeRequested();
    /// An index into the colouring's classes.
    void classChosen(int kind);

private:
    QWidget* content_ = nullptr;
};

/// A square of a colour, which follows the theme.
QWidget* swatchOf(scene::Hue hue);
/// The colours of heat, from little to much.
QWidget* heatScale();

} // namespace circlet::canvas
