#include "views/passes/passes_panel.h"

#include "core/analysis/size.h"
#include "views/empty_state.h"
#include "views/passes/pass_steps.h"
#include "views/passes/pass_table.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QPushButton>
#include <QSplitter>

#include <algorithm>

namespace circlet {
namespace {

/// Comparing runs the model once for each step, which for a large one should wait until Apply.
bool isQuickToCompare(const Model& model) {
    constexpr std::size_t mostOperators = 10'000;
    constexpr std::uint64_t mostBytes = 64 << 20;
    return isAtMost(model, mostOperators, mostBytes);
}

QString presetTitle(std::string_view preset) {
    if (preset == "default") {
        return PassesPanel::tr("Default");
    }
    return preset == "all" ? PassesPanel::tr("Default and Legalise")
                           : displayText(nameOf(passesNamed({std::string(preset)}).front()->group));
}

} // namespace

PassesPanel::PassesPanel(QWidget* parent)
    : QWidget(parent), table_(new PassTable), presets_(new QComboBox),
      selectionOnly_(new QCheckBox(tr("Selection only"))), summary_(new ElidedLabel),
      remarks_(new ElidedLabel), applyButton_(new QPushButton(tr("Apply"))), steps_(new PassSteps),
      emptySteps_(new EmptyState(steps_, "passes")) {
    auto* splitter = new QSplitter;
    splitter->addWidget(table_);
    splitter->addWidget(emptySteps_);
    splitter->setChildrenCollapsible(false);
    splitter->setSizes({560, 440});
    theme::setRole(remarks_, "muted");
    remarks_->setContentsMargins(theme::margin(), 4, theme::margin(), 4);
    QBoxLayout* column = columnLayout(this);
    column->addWidget(makeBar());
    column->addWidget(splitter, 1);
    column->addWidget(remarks_);
    setFocusProxy(table_);
    table_->choose(passesNamed({"default"}));
    delay_.setSingleShot(true);
    delay_.setInterval(150);
    connect(&delay_, &QTimer::timeout, this, [this] { start(Stage::Counting); });
    connect(table_, &PassTable::choiceChanged, this, &PassesPanel::followChoice);
    connect(table_, &QTreeWidget::currentItemChanged, this,
            [this] { steps_->showStepOf(table_->currentPass()); });
    connect(steps_, &PassSteps::openRequested, this, &PassesPanel::openRequested);
    connect(steps_, &PassSteps::viewChanged, this, &PassesPanel::showResult);
    connect(&job_, &Job::cancelled, this, &PassesPanel::showResult);
    connect(&Theme::instance(), &Theme::changed, this, &PassesPanel::showResult);
    showResult();
}

QWidget* PassesPanel::makeBar() {
    presets_->setObjectName("pass-preset");
    presets_->setAccessibleName(tr("Preset"));
    presets_->setPlaceholderText(tr("Custom"));
    for (const std::string_view preset : presetNames()) {
        presets_->addItem(presetTitle(preset));
    }
    presets_->setCurrentIndex(0);
    summary_->setObjectName("pass-summary");
    applyButton_->setObjectName("apply-passes");
    theme::setRole(applyButton_, "primary");
    QFrame* bar = frameWithRole("bar");
    QBoxLayout* row = rowLayout(bar, {theme::margin(), 4, theme::margin(), 4}, theme::spacing());
    row->addWidget(presets_);
    row->addWidget(selectionOnly_);
    row->addSpacing(theme::spacing());
    row->addWidget(summary_, 1);
    row->addWidget(applyButton_);
    connect(presets_, &QComboBox::activated, this, [this](int index) {
        table_->choose(passesNamed({std::string(presetNames()[static_cast<std::size_t>(index)])}));
        invalidate();
    });
    connect(selectionOnly_, &QCheckBox::toggled, steps_, &PassSteps::setKeepsSelection);
    connect(selectionOnly_, &QCheckBox::toggled, this, &PassesPanel::invalidate);
    connect(applyButton_, &QPushButton::clicked, this, &PassesPanel::apply);
    return bar;
}

void PassesPanel::setGraph(GraphView* graph) {
    Document* document = graph != nullptr ? &graph->document() : nullptr;
    steps_->setGraph(graph);
    if (document_) {
        document_->disconnect(this);
    }
    document_ = document;
    if (document != nullptr) {
        connect(document, &Document::modelChanged, this, &PassesPanel::invalidate);
        connect(document, &Document::targetChanged, this, &PassesPanel::invalidate);
        connect(document, &Document::selectionChanged, this, [this] {
            if (selectionOnly_->isChecked()) {
                invalidate();
            }
        });
    }
    invalidate();
}

void PassesPanel::showEvent(QShowEvent* event) {
    if (!result_ && !job_.running()) {
        start(Stage::Counting);
    }
    QWidget::showEvent(event);
}

void PassesPanel::followChoice() {
    const auto presets = presetNames();
    const auto same = std::ranges::find(presets, nameOfPasses(table_->chosen()));
    presets_->setCurrentIndex(same != presets.end() ? static_cast<int>(same - presets.begin()) : -1);
    invalidate();
}

void PassesPanel::invalidate() {
    job_.cancel();
    result_.reset();
    isChecked_ = false;
    delay_.start();
    showResult();
}

void PassesPanel::start(Stage stage) {
    delay_.stop();
    if (document_ && isVisible()) {
        OptimizeOptions options{
            .passes = table_->chosen(), .target = document_->target(), .compare = stage != Stage::Counting};
        if (selectionOnly_->isChecked()) {
            options.selection = document_->selectedOperators();
        }
        const auto work = [model = document_->model(), options](const Progress& progress) mutable {
            options.progress = progress;
            return optimize(model, options);
        };
        job_.start(stage == Stage::Counting ? tr("Previewing passes") : tr("Checking passes"), work,
                   [this, stage](Optimization result) { finish(stage, std::move(result)); });
    }
    showResult();
}

void PassesPanel::finish(Stage stage, Optimization result) {
    isChecked_ = stage != Stage::Counting || result.steps.empty();
    result_ = std::make_shared<const Optimization>(std::move(result));
    if (!isChecked_ && document_ && isQuickToCompare(document_->model())) {
        start(Stage::Checking);
    }
    showResult();
}

void PassesPanel::apply() {
    const std::string operators = selectionOnly_->isChecked()
                                      ? " " + objectNames(document_->model(), document_->selectedOperators())
                                      : "";
    document_->applyInBackground({"optimize " + nameOfPasses(table_->chosen()) + operators});
}

void PassesPanel::showResult() {
    const bool isBusy = document_ && (job_.running() || delay_.isActive());
    const bool changes = result_ && std::ranges::any_of(result_->steps, &PassStep::kept);
    table_->showSummaries(result_ ? result_->summaries : std::vector<PassSummary>());
    summary_->setText(result_ ? displayText(result_->summary()) +
                                    (isBusy ? tr(" – comparing outputs…") : QString())
                              : QString());
    QStringList remarks;
    if (result_ && !result_->notCompared.empty() && !isBusy) {
        remarks.append(isChecked_
                           ? tr("Outputs were not compared: %1.").arg(displayText(result_->notCompared))
                           : tr("Outputs are compared when you apply."));
    }
    for (const std::string& note : result_ ? result_->notes : std::vector<std::string>()) {
        remarks.append(displayText(note));
    }
    remarks_->setText(remarks.join(' '));
    remarks_->setVisible(!remarks.isEmpty());
    const bool hasChoice = document_ && !table_->chosen().empty() &&
                           !(selectionOnly_->isChecked() && document_->selectedOperators().empty());
    applyButton_->setEnabled(hasChoice && !document_->isReadOnly() && (changes || (!result_ && !isBusy)));
    showSteps(isBusy);
}

void PassesPanel::showSteps(bool isBusy) {
    steps_->setOptimization(result_);
    // Differences have many columns, and get the whole width.
    table_->setVisible(!steps_->showsDifferences());
    if (!result_) {
        emptySteps_->showMessage(isBusy ? tr("Previewing…") : tr("No preview"),
                                 tr("What the ticked passes would change is listed here."));
    } else if (!result_->steps.empty()) {
        emptySteps_->showContent();
    } else if (selectionOnly_->isChecked() && document_ && document_->selectedOperators().empty()) {
        emptySteps_->showMessage(tr("No operator is selected"),
                                 tr("Select the operators that the passes may change."));
    } else {
        emptySteps_->showMessage(tr("Nothing to change"),
                                 tr("The ticked passes find nothing in this model."));
    }
}

} // namespace circlet
