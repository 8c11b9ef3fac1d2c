#pragma once

#include "core/analysis/compare_values.h"

#include <QWidget>

namespace circlet {

/// The signal-to-noise ratio of each compared tensor, in order of execution: a line for the whole
/// error, and a dot for each operator's own.
class ErrorPlot : public QWidget {
    Q_OBJECT

public:
    explicit ErrorPlot(QWidget* parent = nullptr);

    void setValues(std::shared_ptr<const ValueComparison> values);
    /// An index into `ValueComparison::tensors`, or -1.
    void setCurrent(int index);
    QSize minimumSizeHint() const override { return {220, 90}; }

signals:
    void chosen(int index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override { mousePressEvent(event); }

private:
    QRectF area() const;
    int count() const { return values_ ? static_cast<int>(values_->tensors.size()) : 0; }
    double xOf(int index) const;
    double yOf(double decibels) const;
    void paintScale(QPainter& painter) const;
    void paintLegend(QPainter& painter) const;
    void paintSeries(QPainter& painter) const;

    std::shared_ptr<const ValueComparison> values_;
    int current_ = -1;
    /// The ends of the scale, in decibels. Equal values lie one step above the highest.
    double lowest_ = 0;
    double highest_ = 100;
    double step_ = 50;
};

} // namespace circlet
