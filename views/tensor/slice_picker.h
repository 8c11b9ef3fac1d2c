#pragma once

#include "core/analysis/statistics.h"

#include <QWidget>

class QComboBox;
class QFormLayout;

namespace circlet {

/// Chooses the two axes that are shown, and an index on each of the others.
class SlicePicker : public QWidget {
    Q_OBJECT

public:
    explicit SlicePicker(QWidget* parent = nullptr);

    /// The same shape again keeps the choice. A new one shows its two longest axes.
    void setShape(const Shape& shape);
    /// Whether there is anything to choose.
    bool hasChoice() const;
    Slice slice() const;
    /// Where the table starts, on an axis too long to show whole.
    std::int64_t firstRow() const { return startOn(rowAxis_); }
    std::int64_t firstColumn() const { return startOn(columnAxis_); }

signals:
    void changed();

private:
    std::int64_t startOn(int axis) const;
    void choose(int& axis, int& other, int chosen);
    void rebuildIndices();

    Shape shape_;
    Shape indices_;
    int rowAxis_ = -1;
    int columnAxis_ = -1;
    QFormLayout* form_;
    QComboBox* rows_;
    QComboBox* columns_;
};

} // namespace circlet
