#include "views/widgets/bar_plot.h"

#include "views/text.h"
#include "views/theme.h"

#include <QKeyEvent>
#include <QPainter>

#include <algorithm>

namespace circlet {

BarPlot::BarPlot(QWidget* parent) : QWidget(parent) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
}

void BarPlot::setSeries(Series series) {
    series_ = std::move(series);
    range_ = {0, 0};
    for (const ValueRange& bar : series_.bars) {
        if (!bar.empty()) {
            range_.include(bar.minimum);
            range_.include(bar.maximum);
        }
    }
    hovered_.reset();
    setCurrent(std::nullopt);
}

void BarPlot::setCurrent(std::optional<std::size_t> bar) {
    current_ = bar && *bar < series_.bars.size() ? bar : std::nullopt;
    setAccessibleDescription(current_ ? series_.describeBar(*current_) : series_.title);
    update();
}

QRect BarPlot::area() const {
    const QFontMetrics metrics(theme::font(Font::Small));
    const int labels = std::max(metrics.horizontalAdvance(series_.describeValue(range_.minimum)),
                                metrics.horizontalAdvance(series_.describeValue(range_.maximum)));
    return rect().adjusted(theme::margin() + labels + theme::spacing(),
                           fontMetrics().height() + 2 * theme::spacing(), -theme::margin(),
                           -metrics.height() - theme::spacing());
}

double BarPlot::leftOf(std::size_t bar) const {
    const QRect plot = area();
    return plot.left() + plot.width() * static_cast<double>(bar) / static_cast<double>(series_.bars.size());
}

/// Of several bars in one column of pixels, the highest.
std::size_t BarPlot::barAt(int x) const {
    const QRect plot = area();
    const auto width = static_cast<std::size_t>(std::max(plot.width(), 1));
    const std::size_t column = std::min<std::size_t>(std::max(x - plot.left(), 0), width - 1);
    const auto first = series_.bars.begin() + column * series_.bars.size() / width;
    const auto last = std::max(first + 1, series_.bars.begin() + (column + 1) * series_.bars.size() / width);
    return std::ranges::max_element(first, last, {}, &ValueRange::maximum) - series_.bars.begin();
}

void BarPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Surface));
    const auto bar = hovered_ ? hovered_ : current_;
    const QRect heading(theme::margin(), theme::spacing(), width() - 2 * theme::margin(),
                        fontMetrics().height());
    painter.setPen(theme::color(hasFocus() ? Color::Accent : Color::Text));
    painter.drawText(heading, Qt::AlignLeft,
                     fontMetrics().elidedText(bar ? series_.describeBar(*bar) : series_.title, Qt::ElideRight,
                                              heading.width()));
    if (series_.bars.empty() || area().isEmpty()) {
        return;
    }
    if (!series_.band.empty()) {
        const QRectF plot = area();
        const QRectF band(plot.left() + series_.band.minimum * plot.width(), plot.top(),
                          (series_.band.maximum - series_.band.minimum) * plot.width(), plot.height());
        painter.fillRect(band & plot, theme::color(Color::SuccessFill));
    }
    paintLabels(painter);
    paintBars(painter);
    for (const auto& marked : {hovered_, current_}) {
        if (marked) {
            const double x = (leftOf(*marked) + leftOf(*marked + 1)) / 2;
            painter.setPen(
                QPen(theme::color(Color::Text), 1, marked == current_ ? Qt::SolidLine : Qt::DotLine));
            painter.drawLine(QPointF(x, area().top()), QPointF(x, area().bottom()));
        }
    }
}

void BarPlot::paintLabels(QPainter& painter) const {
    const QRect plot = area();
    painter.setPen(theme::color(Color::Border));
    painter.drawLine(plot.topLeft(), plot.topRight());
    painter.drawLine(plot.bottomLeft(), plot.bottomRight());
    painter.setFont(theme::font(Font::Small));
    painter.setPen(theme::color(Color::MutedText));
    const QRect side(0, plot.top(), plot.left() - theme::spacing(), plot.height());
    painter.drawText(side, Qt::AlignRight | Qt::AlignTop, series_.describeValue(range_.maximum));
    painter.drawText(side, Qt::AlignRight | Qt::AlignBottom, series_.describeValue(range_.minimum));
    const QRect below(plot.left(), plot.bottom() + 2, plot.width(), height() - plot.bottom());
    painter.drawText(below, Qt::AlignLeft, series_.firstLabel);
    painter.drawText(below, Qt::AlignRight, series_.lastLabel);
}

void BarPlot::paintBars(QPainter& painter) const {
    const QRect plot = area();
    const std::size_t count = series_.bars.size();
    const std::size_t columns = std::min<std::size_t>(count, plot.width());
    const int gap = columns * 4 <= static_cast<std::size_t>(plot.width()) ? 1 : 0;
    const auto xOf = [&](std::size_t column) {
        return plot.left() + static_cast<int>(column * plot.width() / columns);
    };
    const auto yOf = [&](double value) {
        return plot.bottom() - qRound(range_.fractionOf(value) * (plot.height() - 1));
    };
    for (std::size_t column = 0; column < columns; ++column) {
        ValueRange joined;
        for (std::size_t bar = column * count / columns; bar < (column + 1) * count / columns; ++bar) {
            joined.minimum = std::min(joined.minimum, series_.bars[bar].minimum);
            joined.maximum = std::max(joined.maximum, series_.bars[bar].maximum);
        }
        if (!joined.empty()) {
            painter.fillRect(QRect(QPoint(xOf(column), yOf(joined.maximum)),
                                   QPoint(xOf(column + 1) - 1 - gap, yOf(joined.minimum))),
                             theme::color(Color::Accent));
        }
    }
}

void BarPlot::pick(std::size_t bar) {
    setCurrent(bar);
    emit picked(bar);
}

void BarPlot::mouseMoveEvent(QMouseEvent* event) {
    if (!series_.bars.empty()) {
        hovered_ = barAt(event->pos().x());
        // The heading may have no room for all of it.
        const QString text = series_.describeBar(*hovered_);
        const bool fits = fontMetrics().horizontalAdvance(text) <= width() - 2 * theme::margin();
        setToolTip(fits ? QString() : plainToolTip(text));
        update();
    }
}

void BarPlot::mousePressEvent(QMouseEvent* event) {
    if (!series_.bars.empty() && event->button() == Qt::LeftButton) {
        pick(barAt(event->pos().x()));
    }
}

void BarPlot::keyPressEvent(QKeyEvent* event) {
    const std::size_t last = series_.bars.size() - 1;
    hovered_.reset();
    switch (series_.bars.empty() ? 0 : event->key()) {
    case Qt::Key_Left: pick(std::max<std::size_t>(current_.value_or(0), 1) - 1); break;
    case Qt::Key_Right: pick(current_ ? std::min(*current_ + 1, last) : 0); break;
    case Qt::Key_Home: pick(0); break;
    case Qt::Key_End: pick(last); break;
    default: QWidget::keyPressEvent(event);
    }
}

void BarPlot::leaveEvent(QEvent* /*event*/) {
    hovered_.reset();
    update();
}

} // namespace circlet
