#include "views/passes/pass_steps.h"

#include "views/diff/diff_list.h"
#include "views/document.h"
#include "views/text.h"
#include "views/widgets/controls.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFrame>
#include <QStackedWidget>
#include <QTabBar>
#include <QToolButton>

#include <algorithm>

namespace circlet {
namespace {

const char* const passOverlayId = "passes";

RowList::Cell placeCell(const PassStep& step, int row, int column) {
    const PassChange& change = step.changes[static_cast<std::size_t>(row)];
    if (column == 1) {
        return {displayText(change.text)};
    }
    return {change.op.valid() ? displayText(objectName(step.before, Object::of(change.op))) : QString(), row,
            Color::MutedText};
}

} // namespace

PassSteps::PassSteps(QWidget* parent)
    : QWidget(parent), chooser_(new QComboBox), previous_(iconButton("back", tr("Previous step"))),
      next_(iconButton("forward", tr("Next step"))), tabs_(new QTabBar), pages_(new QStackedWidget),
      places_(new RowList(tr("Places"), {{tr("Place"), 9}, {tr("Change")}})), differences_(new DiffList) {
    places_->setObjectName("pass-places");
    differences_->setObjectName("pass-differences");
    pages_->addWidget(places_);
    pages_->addWidget(differences_);
    QBoxLayout* column = columnLayout(this);
    column->addWidget(makeBar());
    column->addWidget(pages_, 1);
    connect(places_, &RowList::rowChosen, this,
            [this](int row) { reveal(currentStep()->changes.at(static_cast<std::size_t>(row)).op); });
    connect(differences_, &DiffList::placeChosen, this, &PassSteps::reveal);
}

QWidget* PassSteps::makeBar() {
    chooser_->setObjectName("pass-step");
    chooser_->setAccessibleName(tr("Step"));
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser_->setMinimumContentsLength(12);
    tabs_->setObjectName("pass-tabs");
    tabs_->setAccessibleName(tr("What to show of the step"));
    tabs_->setUsesScrollButtons(false);
    tabs_->addTab(tr("Places"));
    tabs_->addTab(tr("Compare"));
    QToolButton* open = iconButton("open", tr("Open the model after this step in a new tab"));
    QFrame* bar = frameWithRole("bar");
    QBoxLayout* row = rowLayout(bar, {theme::spacing(), 2, theme::spacing(), 2}, 4);
    row->addWidget(previous_);
    row->addWidget(chooser_, 1);
    row->addWidget(next_);
    row->addWidget(tabs_);
    row->addWidget(open);
    connect(previous_, &QToolButton::clicked, this,
            [this] { chooser_->setCurrentIndex(chooser_->currentIndex() - 1); });
    connect(next_, &QToolButton::clicked, this,
            [this] { chooser_->setCurrentIndex(chooser_->currentIndex() + 1); });
    connect(chooser_, &QComboBox::currentIndexChanged, this, &PassSteps::showStep);
    connect(tabs_, &QTabBar::currentChanged, this, &PassSteps::showStep);
    connect(tabs_, &QTabBar::currentChanged, this, &PassSteps::viewChanged);
    connect(open, &QToolButton::clicked, this, &PassSteps::openResult);
    return bar;
}

void PassSteps::setGraph(GraphView* graph) {
    clearOverlay();
    graph_ = graph;
}

void PassSteps::setOptimization(std::shared_ptr<const Optimization> optimization) {
    if (optimization == optimization_) {
        return;
    }
    optimization_ = std::move(optimization);
    const QSignalBlocker quiet(chooser_);
    const int current = std::max(chooser_->currentIndex(), 0);
    chooser_->clear();
    const std::span<const PassStep> steps =
        optimization_ ? std::span(optimization_->steps) : std::span<const PassStep>();
    for (const PassStep& step : steps) {
        const QString title =
            tr("%1/%2  %3").arg(chooser_->count() + 1).arg(steps.size()).arg(displayText(step.pass->name));
        step.kept() ? chooser_->addItem(title)
                    : chooser_->addItem(toneIcon(Tone::Warning), tr("%1 (rolled back)").arg(title));
    }
    chooser_->setCurrentIndex(std::min(current, chooser_->count() - 1));
    showStep();
}

void PassSteps::showStepOf(const Pass* pass) {
    if (optimization_) {
        const std::vector<PassStep>& steps = optimization_->steps;
        if (const auto found = std::ranges::find(steps, pass, &PassStep::pass); found != steps.end()) {
            chooser_->setCurrentIndex(static_cast<int>(found - steps.begin()));
        }
    }
}

bool PassSteps::showsDifferences() const {
    return currentStep() != nullptr && pages_->currentWidget() == differences_;
}

void PassSteps::showEvent(QShowEvent* event) {
    showStep();
    QWidget::showEvent(event);
}

void PassSteps::hideEvent(QHideEvent* event) {
    job_.cancel();
    clearOverlay();
    QWidget::hideEvent(event);
}

const PassStep* PassSteps::currentStep() const {
    const int index = chooser_->currentIndex();
    return optimization_ && index >= 0 ? &optimization_->steps.at(static_cast<std::size_t>(index)) : nullptr;
}

void PassSteps::showStep() {
    job_.cancel();
    clearOverlay();
    places_->clearRows();
    differences_->setComparison({});
    pages_->setCurrentIndex(tabs_->currentIndex());
    previous_->setEnabled(chooser_->currentIndex() > 0);
    next_->setEnabled(chooser_->currentIndex() + 1 < chooser_->count());
    const PassStep* step = currentStep();
    if (step == nullptr) {
        return;
    }
    places_->setRows(
        static_cast<int>(step->changes.size()),
        [step, held = optimization_](int row, int column) { return placeCell(*step, row, column); });
    if (!isVisible() || !showsDifferences()) {
        return;
    }
    job_.start(
        tr("Comparing"),
        [before = step->before, after = step->after](const Progress& progress) {
            return Comparison::of(before, after, progress);
        },
        [this](const std::shared_ptr<const Comparison>& comparison) {
            differences_->setComparison(comparison);
            // The graph shows the model before the first step, and ids that last until this one mean the
            // same.
            if (graph_) {
                graph_->setOverlay(passOverlayId, comparison->overlay(Comparison::Side::Before));
            }
        });
}

void PassSteps::clearOverlay() {
    if (graph_) {
        graph_->clearOverlay(passOverlayId);
    }
}

void PassSteps::reveal(OpId id) {
    if (graph_ && graph_->document().model().contains(id)) {
        keepsSelection_ ? graph_->reveal(Object::of(id)) : graph_->document().reveal(Object::of(id));
    }
}

void PassSteps::openResult() {
    if (const PassStep* step = currentStep(); step != nullptr && graph_) {
        // The new tab drops the optimisation that holds the step.
        const Model model = step->after;
        emit openRequested(model,
                           tr("%1 after %2").arg(graph_->document().title(), displayText(step->pass->name)));
    }
}

} // namespace circlet
