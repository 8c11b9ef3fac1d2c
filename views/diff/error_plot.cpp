#include "views/diff/error_plot.h"

#include "views/theme.h"

#include <QMouseEvent>
#include <QPainter>

#include <cmath>

namespace circlet {

ErrorPlot::ErrorPlot(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Signal-to-noise ratio along the graph"));
    setFont(theme::font(Font::Small));
    setCursor(Qt::PointingHandCursor);
}

void ErrorPlot::setValues(std::shared_ptr<const ValueComparison> values) {
    values_ = std::move(values);
    double least = 0;
    double most = 10;
    for (const TensorComparison& each : values_->tensors) {
        // An operator alone may be nearly exact, which must not flatten the rest.
        const double total = each.total.signalToNoise();
        for (const double ratio :
             {total, std::min(each.own.value_or(each.total).signalToNoise(), total + 20)}) {
            least = std::isfinite(ratio) ? std::min(least, ratio) : least;
            most = std::isfinite(ratio) ? std::max(most, ratio) : most;
        }
    }
    step_ = std::ceil((most - least) / 30) * 10;
    lowest_ = std::floor(least / step_) * step_;
    highest_ = std::ceil(most / step_) * step_;
    setCurrent(-1);
}

void ErrorPlot::setCurrent(int index) {
    current_ = index;
    update();
}

QRectF ErrorPlot::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("-100 dB") + theme::margin(), 2.0 * line,
                                   -theme::margin(), -line);
}

double ErrorPlot::xOf(int index) const {
    return area().left() + (index + 0.5) * area().width() / count();
}

double ErrorPlot::yOf(double decibels) const {
    const double shown = std::isinf(decibels) ? decibels : std::min(decibels, highest_ + step_ / 2);
    const double share = (shown - lowest_) / (highest_ + step_ - lowest_);
    return area().bottom() - (share > 0 ? std::min(share, 1.0) : 0) * area().height();
}

void ErrorPlot::paintScale(QPainter& painter) const {
    const int steps = static_cast<int>(std::lround((highest_ - lowest_) / step_)) + 1;
    for (int index = 0; index <= steps; ++index) {
        const double decibels = lowest_ + index * step_;
        const double y = std::round(yOf(index == steps ? INFINITY : decibels)) + 0.5;
        painter.setPen(theme::color(Color::Border));
        painter.drawLine(QPointF(area().left(), y), QPointF(area().right(), y));
        painter.setPen(theme::color(Color::MutedText));
        if (index == 0 || index == steps || area().height() / steps >= fontMetrics().height()) {
            painter.drawText(QRectF(0, y - 20, area().left() - 6, 40), Qt::AlignRight | Qt::AlignVCenter,
                             index == steps ? tr("equal") : tr("%1 dB").arg(decibels));
        }
    }
}

void ErrorPlot::paintLegend(QPainter& painter) const {
    QPointF at(area().left(), fontMetrics().ascent() + 4);
    const auto add = [&](Color color, const QString& text) {
        painter.setPen(theme::color(color));
        painter.drawText(at, text);
        at.rx() += fontMetrics().horizontalAdvance(text) + 12;
    };
    add(Color::Accent, tr("— signal to noise"));
    if (std::ranges::any_of(values_->tensors,
                            [](const TensorComparison& each) { return each.own.has_value(); })) {
        add(Color::Text, tr("• operator alone"));
    }
}

void ErrorPlot::paintSeries(QPainter& painter) const {
    // Where several tensors share a column of pixels, the worst stands for them.
    const auto add = [](QPolygonF& points, const QPointF& point) {
        if (points.empty() || point.x() - points.back().x() >= 1) {
            points << point;
        }
        points.back().ry() = std::max(points.back().y(), point.y());
    };
    QPolygonF totals;
    QPolygonF owns;
    for (int index = 0; const TensorComparison& each : values_->tensors) {
        add(totals, {xOf(index), yOf(each.total.signalToNoise())});
        if (each.own) {
            add(owns, {xOf(index), yOf(each.own->signalToNoise())});
        }
        ++index;
    }
    painter.setPen(QPen(theme::color(Color::Accent), 2, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(totals);
    painter.setPen(QPen(theme::color(Color::Text), 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawPoints(owns);
}

void ErrorPlot::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Surface));
    if (count() == 0) {
        return;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    if (current_ >= 0) {
        const double width = std::clamp(area().width() / count(), 3.0, 16.0);
        painter.fillRect(QRectF(xOf(current_) - width / 2, area().top(), width, area().height()),
                         theme::color(Color::Selection));
    }
    paintScale(painter);
    paintLegend(painter);
    paintSeries(painter);
}

void ErrorPlot::mousePressEvent(QMouseEvent* event) {
    if (count() > 0 && event->buttons() == Qt::LeftButton) {
        const double share = (event->position().x() - area().left()) / area().width();
        emit chosen(std::clamp(static_cast<int>(share * count()), 0, count() - 1));
    }
}

} // namespace circlet
