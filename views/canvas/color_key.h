#pragma once

#include <QDialog>

namespace circlet::canvas {

/// What the graph's colours and marks mean.
class ColorKey : public QDialog {
    Q_OBJECT

public:
    explicit ColorKey(QWidget* parent);
};

} // namespace circlet::canvas
