#include "views/memory/memory_panel.h"

#include "core/base/text.h"
#include "core/targets/record.h"
#include "views/empty_state.h"
#include "views/memory/arena_view.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"
#include "views/widgets/row_list.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>

namespace circlet {

MemoryPanel::MemoryPanel(QWidget* parent)
    : DocumentPanel(parent), arena_(new ArenaView),
      peak_(new RowList(tr("Operators at the peak"), {{tr("At the peak"), 12}, {tr("Type")}})),
      figures_(new ElidedLabel), notes_(new ElidedLabel) {
    peak_->setObjectName("peak-operators");
    theme::setRole(notes_, "muted");
    notes_->setContentsMargins(theme::margin(), 0, theme::margin(), theme::spacing() / 2);
    auto* left = new QWidget;
    QBoxLayout* column = columnLayout(left);
    column->addWidget(arena_, 1);
    column->addWidget(notes_);
    auto* halves = new QSplitter;
    halves->addWidget(left);
    halves->addWidget(peak_);
    halves->setSizes({7200, 2800});
    state_ = new EmptyState(halves, "chart");
    bar_ = makeBar();
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(bar_);
    layout->addWidget(state_, 1);
    setFocusProxy(arena_);
    connect(arena_, &ArenaView::picked, this, [this](const Object& object) { document()->reveal(object); });
    connect(peak_, &RowList::rowChosen, this,
            [this](int row) { document()->reveal(Object::of(plan_->peakOperators[row])); });
    MemoryPanel::forget();
}

QWidget* MemoryPanel::makeBar() {
    figures_->setObjectName("memory-figures");
    auto* reorder = new QPushButton(tr("Reorder"));
    reorder->setToolTip(tr("Look for an order of the operators in which fewer bytes are alive at once"));
    connect(reorder, &QPushButton::clicked, this, [this] { document()->applyInBackground({"reorder"}); });
    QPushButton* store = menuButton(tr("Store Plan"), [this](QMenu& menu) {
        menu.addAction(tr("For TFLite Micro"), this,
                       [this] { document()->applyInBackground({"plan tflite-micro"}); });
        menu.addAction(tr("As ONE's Execution Plan"), this,
                       [this] { document()->applyInBackground({"plan one"}); });
    });
    return controlBar(theme::spacing() / 2, {figures_, reorder, store}, figures_);
}

void MemoryPanel::forget() {
    job_.cancel();
    plan_.reset();
    arena_->setPlan(nullptr);
    peak_->clearRows();
    figures_->clear();
    notes_->clear();
    bar_->setEnabled(false);
    state_->showContent();
    if (document() == nullptr) {
        state_->showMessage(tr("No model is open"), tr("Open one to see how large an arena it needs."));
    }
}

void MemoryPanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::selectionChanged, context,
            [this] { arena_->setSelection(this->document()->selection()); });
    connect(&document, &Document::targetChanged, context, [this] { showLimit(); });
}

void MemoryPanel::refresh() {
    job_.start(
        tr("Planning the memory"),
        [model = document()->model()](const Progress& progress) {
            return std::make_shared<const ArenaPlan>(planArena(model, progress));
        },
        [this](std::shared_ptr<const ArenaPlan> plan) { showPlan(std::move(plan)); },
        [this](const QString& message) {
            forget();
            state_->showMessage(tr("The memory cannot be planned"), message);
        });
}

void MemoryPanel::showPlan(std::shared_ptr<const ArenaPlan> plan) {
    if (plan->offsets.empty()) {
        forget();
        state_->showMessage(tr("This model has no activations"));
        return;
    }
    plan_ = std::move(plan);
    const auto bytes = [](std::int64_t count) {
        return displayText(formatBytes(static_cast<std::uint64_t>(count)));
    };
    figures_->setText(
        tr("Arena %1  ·  live peak %2  ·  TFLite Micro's planner %3")
            .arg(displayText(formatExactBytes(plan_->arenaBytes)), bytes(plan_->livePeak),
                 bytes(plan_->microBytes)) +
        (plan_->variableBytes > 0 ? tr("  ·  variables %1 more").arg(bytes(plan_->variableBytes)) : ""));
    notes_->setText(displayText(joined(plan_->notes, " ")));
    peak_->setRows(
        static_cast<int>(plan_->peakOperators.size()), [plan = plan_](int row, int column) -> RowList::Cell {
            const OpId id = plan->peakOperators[row];
            return column == 0
                       ? RowList::Cell{displayText(circlet::objectName(plan->model, Object::of(id))), row}
                       : RowList::Cell{displayText(plan->model.typeName(id))};
        });
    arena_->setPlan(plan_);
    arena_->setSelection(document()->selection());
    showLimit();
    bar_->setEnabled(!document()->isReadOnly());
    state_->showContent();
}

void MemoryPanel::showLimit() {
    const std::optional<std::int64_t> ram = recordOf(document()->target()).ram;
    arena_->setLimit(ram && plan_ ? std::optional(*ram - plan_->variableBytes) : std::nullopt);
}

} // namespace circlet
