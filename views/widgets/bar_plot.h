#pragma once

#include "core/analysis/statistics.h"

#include <QWidget>

#include <functional>

namespace circlet {

/// Any number of bars side by side: a histogram, ranges by channel, memory by step. The pointer or the
/// arrow keys pick one, and the line above the plot tells its value.
class BarPlot : public QWidget {
    Q_OBJECT

public:
    struct Series {
        /// Shown while no bar is picked.
        QString title;
        /// Each from its minimum to its maximum.
        std::vector<ValueRange> bars;
        /// Under the two ends of the horizontal axis.
        QString firstLabel;
        QString lastLabel;
        std::function<QString(double)> describeValue;
        std::function<QString(std::size_t)> describeBar;
        /// A stretch of the horizontal axis that is shaded, with 0 and 1 for the axis's ends.
        ValueRange band = {};
    };

    explicit BarPlot(QWidget* parent = nullptr);

    void setSeries(Series series);
    const Series& series() const { return series_; }
    /// Marks a bar with a line.
    void setCurrent(std::optional<std::size_t> bar);
    QSize minimumSizeHint() const override { return {200, 90}; }

signals:
    void picked(std::size_t bar);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    QRect area() const;
    std::size_t barAt(int x) const;
    double leftOf(std::size_t bar) const;
    void pick(std::size_t bar);
    void paintLabels(QPainter& painter) const;
    void paintBars(QPainter& painter) const;

    Series series_;
    ValueRange range_;
    std::optional<std::size_t> current_;
    std::optional<std::size_t> hovered_;
};

} // namespace circlet
