#include "views/memory/arena_view.h"

#include "core/base/text.h"
#include "core/syntax/values.h"
#include "views/text.h"
#include "views/theme.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace circlet {
namespace {

QString bytesText(std::int64_t bytes) {
    return displayText(formatBytes(static_cast<std::uint64_t>(bytes)));
}

} // namespace

ArenaView::ArenaView(QWidget* parent) : QWidget(parent) {
    setFocusPolicy(Qt::StrongFocus);
    setFont(theme::font(Font::Small));
    setAccessibleName(tr("Tensors in the arena over time"));
    setMinimumSize(160, 60);
}

void ArenaView::setPlan(std::shared_ptr<const ArenaPlan> plan) {
    const bool keepsZoom = plan && plan_ && plan->timeline.moments.size() == plan_->timeline.moments.size();
    plan_ = std::move(plan);
    if (plan_ && !keepsZoom) {
        moment_ = 0;
        showMoments(0, static_cast<double>(plan_->timeline.moments.size()));
    }
    update();
}

void ArenaView::setLimit(std::optional<std::int64_t> limit) {
    limit_ = limit;
    update();
}

void ArenaView::setSelection(const std::vector<Object>& selection) {
    markedTensors_.clear();
    markedOperators_.clear();
    for (const Object& object : selection) {
        markedTensors_.insert(object.tensor);
        if (plan_ && plan_->model.contains(object.op)) {
            const Operator& op = plan_->model.op(object.op);
            markedOperators_.insert(object.op);
            markedTensors_.insert(op.inputs.begin(), op.inputs.end());
            markedTensors_.insert(op.outputs.begin(), op.outputs.end());
        }
    }
    if (plan_ && !selection.empty()) {
        const std::vector<OpId>& moments = plan_->timeline.moments;
        const Object& current = selection.back();
        const OpId op = current.op.valid() ? current.op : plan_->model.producer(current.tensor);
        if (const auto found = std::ranges::find(moments, op); op.valid() && found != moments.end()) {
            moment_ = moments[moment_] == op ? moment_ : static_cast<std::size_t>(found - moments.begin());
            const auto at = static_cast<double>(moment_);
            showMoments(at < first_ || at + 1 > first_ + count_ ? at - count_ / 2 : first_, count_);
        }
    }
    update();
}

QRectF ArenaView::plot() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("1000.0 MiB") + theme::margin(),
                                   line / 2.0 + 2, -theme::margin(), -line - 4);
}

std::int64_t ArenaView::top() const {
    const bool showsLimit = limit_ && *limit_ < 2 * plan_->arenaBytes;
    return std::max<std::int64_t>({plan_->arenaBytes, showsLimit ? *limit_ : 0, 1});
}

double ArenaView::xOf(double moment) const {
    return plot().left() + (moment - first_) / count_ * plot().width();
}

double ArenaView::yOf(std::int64_t offset) const {
    return plot().bottom() - static_cast<double>(offset) / static_cast<double>(top()) * plot().height();
}

double ArenaView::momentAt(double x) const {
    return first_ + (x - plot().left()) / plot().width() * count_;
}

QRectF ArenaView::boxOf(std::size_t index) const {
    const memory::Claim& claim = plan_->timeline.claims[index];
    return {QPointF(xOf(static_cast<double>(claim.first)), yOf(plan_->offsets[index] + claim.bytes)),
            QPointF(xOf(static_cast<double>(claim.last + 1)), yOf(plan_->offsets[index]))};
}

std::optional<std::size_t> ArenaView::tensorAt(QPointF point) const {
    const QRectF area = plot();
    if (!plan_ || !area.contains(point)) {
        return std::nullopt;
    }
    const auto moment = static_cast<std::size_t>(momentAt(point.x()));
    const auto offset =
        static_cast<std::int64_t>((area.bottom() - point.y()) / area.height() * static_cast<double>(top()));
    for (std::size_t index = 0; const memory::Claim& claim : plan_->timeline.claims) {
        const std::int64_t start = plan_->offsets[index];
        if (claim.first <= moment && moment <= claim.last && start <= offset &&
            offset < start + claim.bytes) {
            return index;
        }
        ++index;
    }
    return std::nullopt;
}

void ArenaView::showMoments(double first, double count) {
    const auto all = std::max(1.0, static_cast<double>(plan_->timeline.moments.size()));
    count_ = std::clamp(count, std::min(all, 8.0), all);
    first_ = std::clamp(first, 0.0, all - count_);
    update();
}

void ArenaView::pickMoment(std::size_t moment) {
    if (moment < plan_->timeline.moments.size() && plan_->timeline.moments[moment].valid()) {
        moment_ = moment;
        emit picked(Object::of(plan_->timeline.moments[moment]));
    }
}

bool ArenaView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    QString text = tr(
        "Click a box to select its tensor. The wheel zooms, and the arrow keys step through the operators.");
    if (const std::optional<std::size_t> index = tensorAt(help->pos())) {
        const Object tensor = Object::of(plan_->timeline.tensors[*index]);
        text = displayLines(fmt::format("{} {}\n{} at offset {}\nalive from {}",
                                        circlet::objectName(plan_->model, tensor),
                                        script::describe(plan_->model, tensor),
                                        formatExactBytes(tensorBytes(plan_->model.tensor(tensor.tensor))),
                                        formatCount(plan_->offsets[*index]), plan_->lifeOf(*index)));
    }
    QToolTip::showText(help->globalPos(), plainToolTip(text), this);
    return true;
}

void ArenaView::mousePressEvent(QMouseEvent* event) {
    if (const std::optional<std::size_t> index = tensorAt(event->position())) {
        emit picked(Object::of(plan_->timeline.tensors[*index]));
    } else if (plan_ && event->position().x() >= plot().left()) {
        pickMoment(static_cast<std::size_t>(momentAt(event->position().x())));
    }
}

void ArenaView::wheelEvent(QWheelEvent* event) {
    if (!plan_) {
        return;
    }
    const QPointF steps = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const double fixed = momentAt(event->position().x());
    const double before = count_;
    const double start = first_;
    showMoments(first_, count_ * std::pow(0.75, steps.y()));
    showMoments(fixed - (fixed - start) * count_ / before - steps.x() * count_ / 8, count_);
}

void ArenaView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    if (plan_ && (key == Qt::Key_Left || key == Qt::Key_Right)) {
        // Below 0 it wraps round, which is out of range too.
        const std::vector<OpId>& moments = plan_->timeline.moments;
        std::size_t moment = moment_;
        do {
            moment = key == Qt::Key_Right ? moment + 1 : moment - 1;
        } while (moment < moments.size() && !moments[moment].valid());
        pickMoment(moment);
    } else if (plan_ && (key == Qt::Key_Up || key == Qt::Key_Down)) {
        const double count = key == Qt::Key_Up ? count_ / 2 : count_ * 2;
        showMoments(static_cast<double>(moment_) - count / 2, count);
    } else {
        QWidget::keyPressEvent(event);
    }
}

void ArenaView::paintColumns(QPainter& painter, const std::unordered_set<OpId>& operators,
                             const QColor& color) const {
    const QRectF area = plot();
    const double step = area.width() / count_;
    for (double x = xOf(0); const OpId id : plan_->timeline.moments) {
        if (operators.contains(id)) {
            painter.fillRect(QRectF(x, 0, std::max(step, 2.0), height()), color);
        }
        x += step;
    }
}

void ArenaView::paintBoxes(QPainter& painter) const {
    const QRectF area = plot();
    const double across = area.width() / count_;
    const double up = area.height() / static_cast<double>(top());
    std::array fills{theme::color(Color::MutedText), theme::color(Color::MutedText)};
    fills[0].setAlphaF(0.65F);
    fills[1].setAlphaF(0.4F);
    for (const bool marked : {false, true}) {
        for (std::size_t index = 0; index < plan_->offsets.size(); ++index) {
            const memory::Claim& claim = plan_->timeline.claims[index];
            QRectF box(area.left() + (static_cast<double>(claim.first) - first_) * across,
                       area.bottom() - static_cast<double>(plan_->offsets[index] + claim.bytes) * up,
                       static_cast<double>(claim.last - claim.first + 1) * across,
                       static_cast<double>(claim.bytes) * up);
            if (box.right() < area.left() || box.left() > area.right() ||
                markedTensors_.contains(plan_->timeline.tensors[index]) != marked) {
                continue;
            }
            // A gap sets neighbours apart, where there is room for one.
            const auto shown = [](double size) { return size > 4 ? size - 1 : std::max(size, 1.0); };
            box.setSize({shown(box.width()), shown(box.height())});
            painter.fillRect(box, marked ? theme::color(Color::Accent) : fills[claim.first % 2]);
        }
    }
}

void ArenaView::paintAxes(QPainter& painter) const {
    const QRectF area = plot();
    const double line = fontMetrics().height();
    const auto label = [&](std::int64_t offset) {
        painter.drawText(QRectF(0, yOf(offset) - line / 2, area.left() - theme::spacing() / 2.0, line),
                         Qt::AlignRight | Qt::AlignVCenter, bytesText(offset));
    };
    painter.setPen(theme::color(Color::MutedText));
    label(0);
    label(plan_->arenaBytes);
    const QRectF below(area.left(), area.bottom() + 2, area.width(), line);
    const auto nameAt = [&](double moment) {
        const std::vector<OpId>& moments = plan_->timeline.moments;
        const OpId id = moments[std::min(static_cast<std::size_t>(moment), moments.size() - 1)];
        return id.valid() ? displayText(circlet::objectName(plan_->model, Object::of(id))) : tr("start");
    };
    painter.drawText(below, Qt::AlignLeft, nameAt(first_));
    painter.drawText(below, Qt::AlignRight, nameAt(first_ + count_ - 0.5));
    if (limit_ && *limit_ >= 0 && *limit_ <= top()) {
        const QColor color = theme::color(*limit_ < plan_->arenaBytes ? Color::Error : Color::Success);
        painter.setPen(QPen(color, 1, Qt::DashLine));
        painter.drawLine(QPointF(area.left(), yOf(*limit_)), QPointF(area.right(), yOf(*limit_)));
        painter.drawText(below, Qt::AlignHCenter,
                         tr("- - the device has room for %1").arg(bytesText(*limit_)));
    }
}

void ArenaView::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(rect(), theme::color(Color::Surface));
    if (!plan_) {
        return;
    }
    painter.setClipRect(plot());
    painter.fillRect(plot(), theme::color(Color::Window));
    paintColumns(painter, markedOperators_, theme::color(Color::Selection));
    paintBoxes(painter);
    constexpr int markHeight = 4;
    painter.setClipRect(QRectF(plot().left(), plot().top() - markHeight - 2, plot().width(), markHeight));
    paintColumns(painter, {plan_->peakOperators.begin(), plan_->peakOperators.end()},
                 theme::color(Color::Warning));
    painter.setClipping(false);
    paintAxes(painter);
    if (hasFocus()) {
        painter.setPen(theme::color(Color::Accent));
        painter.drawRect(plot().adjusted(-1, -1, 0, 0));
    }
}

} // namespace circlet
