#include "views/tensor/slice_picker.h"

#include "views/tensor/value_grid.h"
#include "views/text.h"
#include "views/theme.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLabel>
#include <QSpinBox>

namespace circlet {
namespace {

void addLabelled(QFormLayout* form, const QString& label, QWidget* control) {
    control->setAccessibleName(label);
    QLabel* text = plainLabel(label);
    theme::setRole(text, "muted");
    form->addRow(text, control);
}

} // namespace

SlicePicker::SlicePicker(QWidget* parent)
    : QWidget(parent), form_(new QFormLayout(this)), rows_(new QComboBox), columns_(new QComboBox) {
    form_->setContentsMargins(theme::margin(), theme::spacing(), theme::margin(), 0);
    form_->setVerticalSpacing(theme::spacing() / 2);
    addLabelled(form_, tr("Rows"), rows_);
    addLabelled(form_, tr("Columns"), columns_);
    connect(rows_, &QComboBox::activated, this,
            [this](int item) { choose(rowAxis_, columnAxis_, rows_->itemData(item).toInt()); });
    connect(columns_, &QComboBox::activated, this,
            [this](int item) { choose(columnAxis_, rowAxis_, columns_->itemData(item).toInt()); });
}

void SlicePicker::setShape(const Shape& shape) {
    if (shape == shape_) {
        return;
    }
    shape_ = shape;
    indices_.assign(shape.size(), 0);
    std::vector<int> longest;
    rows_->clear();
    columns_->clear();
    for (int axis = 0; axis < std::ssize(shape) && elementCount(shape) != 0; ++axis) {
        if (shape[axis] > 1) {
            const QString text = tr("axis %1 (%2)").arg(axis).arg(shape[axis]);
            rows_->addItem(text, axis);
            columns_->addItem(text, axis);
            longest.insert(longest.begin(), axis);
        }
    }
    std::ranges::stable_sort(longest, std::greater(), [&](int axis) { return shape[axis]; });
    longest.resize(2, -1);
    rowAxis_ = longest[0];
    columnAxis_ = longest[1];
    if (columnAxis_ >= 0 && columnAxis_ < rowAxis_) {
        std::swap(rowAxis_, columnAxis_);
    }
    columns_->addItem(tr("none"), -1);
    rebuildIndices();
}

bool SlicePicker::hasChoice() const {
    return rows_->count() > 1 || slice().rows > ValueGrid::longestSide;
}

Slice SlicePicker::slice() const {
    return Slice::of(shape_, rowAxis_, columnAxis_, indices_);
}

std::int64_t SlicePicker::startOn(int axis) const {
    return axis >= 0 && shape_[axis] > ValueGrid::longestSide ? indices_[axis] : 0;
}

void SlicePicker::choose(int& axis, int& other, int chosen) {
    if (chosen == other) {
        other = axis;
    }
    axis = chosen;
    if (rowAxis_ < 0) {
        std::swap(rowAxis_, columnAxis_);
    }
    rebuildIndices();
    emit changed();
}

void SlicePicker::rebuildIndices() {
    rows_->setCurrentIndex(rows_->findData(rowAxis_));
    columns_->setCurrentIndex(columns_->findData(columnAxis_));
    while (form_->rowCount() > 2) {
        form_->removeRow(2);
    }
    QWidget* previous = columns_;
    for (int item = 0; item < rows_->count(); ++item) {
        const int axis = rows_->itemData(item).toInt();
        const bool isShown = axis == rowAxis_ || axis == columnAxis_;
        if (isShown && shape_[axis] <= ValueGrid::longestSide) {
            continue;
        }
        auto* box = new QSpinBox;
        box->setRange(0, static_cast<int>(std::min<std::int64_t>(shape_[axis] - 1, INT32_MAX)));
        box->setValue(static_cast<int>(indices_[axis]));
        box->setSuffix(tr(" of %1").arg(shape_[axis]));
        addLabelled(form_, (isShown ? tr("Axis %1 from") : tr("Axis %1")).arg(axis), box);
        setTabOrder(previous, box);
        previous = box;
        connect(box, &QSpinBox::valueChanged, this, [this, axis](int index) {
            indices_[axis] = index;
            emit changed();
        });
    }
}

} // namespace circlet
