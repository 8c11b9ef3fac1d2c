#include "views/diff/diff_panel.h"

#include "core/analysis/trials.h"
#include "core/base/text.h"
#include "core/data/comparison.h"
#include "views/canvas/graph_view.h"
#include "views/data/data_chooser.h"
#include "views/document.h"
#include "views/empty_state.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"

#include <QBoxLayout>
#include <QMenu>
#include <QPushButton>
#include <QTabBar>

namespace circlet {
namespace {

const char* const diffOverlayId = "diff";

QString summaryOfValues(const Model& second, const ValueComparison& values) {
    QString text = displayText(values.verdict());
    text[0] = text[0].toUpper();
    double worst = 0;
    for (const TensorComparison& output : values.outputs) {
        worst = std::max(worst, output.total.maxError());
    }
    if (worst > 0) {
        text += DiffPanel::tr(": max error %1").arg(worst, 0, 'g', 3);
    } else if (values.outputsAgree()) {
        text += DiffPanel::tr(" exactly");
    }
    if (const auto ranked = values.rankedByOwnError();
        !ranked.empty() && ranked.front()->own->maxError() > 0) {
        text += DiffPanel::tr("; largest own error at %1")
                    .arg(displayText(objectName(second, placeOf(*ranked.front()))));
    } else if (const TensorComparison* first = values.firstDivergence()) {
        text +=
            DiffPanel::tr("; first divergence at %1").arg(displayText(objectName(second, placeOf(*first))));
    }
    text += " (" + displayText(counted(values.samples, "sample")) + ')';
    if (!values.judgement.reason.empty()) {
        text += "; " + displayText(values.judgement.reason);
    }
    return text;
}

} // namespace

DiffPanel::DiffPanel(GraphView& graph, AskPath askPath, QWidget* parent)
    : QWidget(parent), document_(graph.document()), graph_(&graph), askPath_(std::move(askPath)),
      tabs_(new QTabBar), valueControls_(new QWidget), status_(new ElidedLabel), notes_(wrappedLabel()),
      pages_(new QStackedWidget), list_(new DiffList), valuesView_(new ValuesView),
      empty_(new EmptyState(pages_, "compare")) {
    pages_->addWidget(list_);
    pages_->addWidget(valuesView_);
    QBoxLayout* column = columnLayout(this);
    column->addWidget(makeBar());
    auto* chooser = new DataChooser(document_, askPath_);
    dataBar_ = controlBar(4, {chooser}, chooser);
    column->addWidget(dataBar_);
    connect(chooser, &DataChooser::changed, this, [this] {
        if (settings_.usesData) {
            valuesJob_.cancel();
            values_.reset();
            showsValues() && isVisible() ? compareValues() : showState();
        }
    });
    notes_->setContentsMargins(theme::margin(), 4, theme::margin(), 4);
    theme::setRole(notes_, "muted");
    column->addWidget(notes_);
    column->addWidget(empty_, 1);
    setFocusProxy(tabs_);
    connect(list_, &DiffList::placeChosen, this, [this](OpId, OpId after) { reveal(Object::of(after)); });
    connect(valuesView_, &ValuesView::objectChosen, this, &DiffPanel::reveal);
    connect(empty_, &EmptyState::triggered, this,
            [this] { showsValues() ? compareValues() : compareWithFile(); });
    connect(&document_, &Document::selectionChanged, this,
            [this] { valuesView_->mark(document_.current()); });
    connect(&document_, &Document::changed, this, &DiffPanel::refresh);
    connect(&document_, &Document::modelReset, this, [this] { setBase(other_, baseName_); });
    connect(&valuesJob_, &Job::runningChanged, this, &DiffPanel::showState);
    compareWithOpened();
}

QWidget* DiffPanel::makeBar() {
    tabs_->setObjectName("diff-tabs");
    tabs_->setAccessibleName(tr("What to compare"));
    tabs_->setUsesScrollButtons(false);
    tabs_->addTab(tr("Structure"));
    tabs_->addTab(tr("Values"));
    connect(tabs_, &QTabBar::currentChanged, this, [this] {
        showsValues() && !hasCurrentValues() && !valuesJob_.running() ? startValues(false) : showState();
    });
    baseButton_ = menuButton({}, [this](QMenu& menu) { fillBaseMenu(menu); });
    auto* divergence = new QPushButton(tr("First Divergence"));
    divergence->setToolTip(tr("Go to the first tensor that differs by more than the tolerance"));
    connect(divergence, &QPushButton::clicked, this, &DiffPanel::goToFirstDivergence);
    QBoxLayout* controls = rowLayout(valueControls_, {}, theme::spacing());
    controls->addWidget(menuButton(tr("Settings"), [this](QMenu& menu) { fillValuesMenu(menu); }));
    controls->addWidget(divergence);

    status_->setObjectName("diff-status");
    theme::setRole(status_, "muted");
    return controlBar(2, {baseButton_, tabs_, status_, valueControls_}, status_);
}

void DiffPanel::fillBaseMenu(QMenu& menu) {
    menu.addAction(tr("The File as Opened"), this, &DiffPanel::compareWithOpened);
    menu.addAction(tr("Another File…"), this, &DiffPanel::compareWithFile);
}

void DiffPanel::addSetting(QMenu& menu, const QString& text, bool isChosen,
                           const std::function<void(ValueSettings&)>& change) {
    QAction* action = menu.addAction(text, this, [this, change] {
        change(settings_);
        compareValues();
    });
    action->setCheckable(true);
    action->setChecked(isChosen);
}

void DiffPanel::fillValuesMenu(QMenu& menu) {
    for (const int count : {1, 10, 100}) {
        addSetting(menu, displayText(counted(count, "Random Sample")),
                   !settings_.usesData && settings_.randomSamples == count, [count](ValueSettings& settings) {
                       settings = {{}, count, settings.tolerance, settings.ownErrors};
                   });
    }
    addSetting(menu, tr("The Samples of a Data Set"), settings_.usesData,
               [](ValueSettings& settings) { settings.usesData = true; });
    menu.addSeparator();
    QMenu& tolerances = *menu.addMenu(tr("Tolerance"));
    addSetting(tolerances, tr("Rounding Only"), !settings_.tolerance,
               [](ValueSettings& settings) { settings.tolerance.reset(); });
    for (const double tolerance : {0.0, 1e-6, 1e-4, 1e-3, 1e-2, 1e-1}) {
        addSetting(tolerances, tr("%1 of the Largest Value").arg(tolerance), settings_.tolerance == tolerance,
                   [tolerance](ValueSettings& settings) { settings.tolerance = tolerance; });
    }
    const bool own = settings_.ownErrors.value_or(differInQuantization(base(), document_.model()));
    addSetting(menu, tr("Rank Operators by Their Own Error"), own,
               [own](ValueSettings& settings) { settings.ownErrors = !own; });
}

const Model& DiffPanel::base() const {
    return other_ ? *other_ : document_.openedModel();
}

void DiffPanel::compareWithOpened() {
    openJob_.cancel();
    setBase(std::nullopt, tr("the file as opened"));
}

void DiffPanel::compareWithFile() {
    chooseOtherModel(askPath_, tr("Compare With"), openJob_, std::bind_front(&DiffPanel::setBase, this));
}

void DiffPanel::setBase(std::optional<Model> other, const QString& name) {
    other_ = std::move(other);
    baseName_ = name;
    baseButton_->setText(
        tr("Against %1").arg(withoutMnemonics(fontMetrics().elidedText(name, Qt::ElideRight, 200))));
    valuesJob_.cancel();
    values_.reset();
    comparison_.reset();
    refresh();
    if (showsValues() && isVisible()) {
        startValues(false);
    }
}

void DiffPanel::refresh() {
    diffJob_.cancel();
    if (isVisible() && (!comparison_ || !comparison_->after.isSameValue(document_.model()))) {
        diffJob_.start(
            tr("Comparing"),
            [before = base(), after = document_.model()](const Progress& progress) {
                return Comparison::of(before, after, progress);
            },
            [this](const std::shared_ptr<const Comparison>& comparison) {
                comparison_ = comparison;
                list_->setComparison(comparison);
                showState();
            });
    }
    showState();
}

void DiffPanel::compareValues() {
    startValues(false);
}

void DiffPanel::goToFirstDivergence() {
    if (hasCurrentValues() && values_->result) {
        tabs_->setCurrentIndex(1);
        revealFirstDivergence();
    } else {
        startValues(true);
    }
}

void DiffPanel::startValues(bool goesToDivergence) {
    const Values pair{base(), document_.model()};
    const DocumentData& shared = DocumentData::of(document_);
    if (settings_.usesData && shared.choice().path.empty()) {
        valuesJob_.cancel();
        acceptValues({pair.first, pair.second, nullptr, tr("Choose a data set first.")}, false);
        tabs_->setCurrentIndex(1);
        return;
    }
    const auto work = [pair, settings = settings_, data = shared.choice(),
                       key = shared.signature()](const Progress& progress) {
        CompareOptions options{.randomSamples = settings.randomSamples,
                               .tolerance = settings.tolerance,
                               .ownErrors =
                                   settings.ownErrors.value_or(differInQuantization(pair.first, pair.second)),
                               .run = {.progress = progress}};
        options.signature = settings.usesData ? key : "";
        return Values{pair.first, pair.second,
                      std::make_shared<ValueComparison>(
                          settings.usesData ? compareOnSamples(pair.first, pair.second,
                                                               chosenEntry(pair.first, key), data, options)
                                            : checkedComparison(pair.first, pair.second, options))};
    };
    valuesJob_.start(
        tr("Comparing values"), work,
        [this, goesToDivergence](Values values) { acceptValues(std::move(values), goesToDivergence); },
        [this, pair](const QString& message) {
            acceptValues({pair.first, pair.second, nullptr, message}, false);
        });
    tabs_->setCurrentIndex(1);
}

void DiffPanel::acceptValues(Values values, bool goesToDivergence) {
    values_ = std::move(values);
    if (values_->result) {
        valuesView_->setValues(values_->second, values_->result);
    }
    showState();
    if (goesToDivergence) {
        revealFirstDivergence();
    }
}

void DiffPanel::revealFirstDivergence() {
    if (const TensorComparison* first = values_->result->firstDivergence()) {
        reveal(placeOf(*first));
    } else {
        emit noted(tr("No tensor differs by more than the tolerance"));
    }
}

bool DiffPanel::hasCurrentValues() const {
    return values_ && values_->second.isSameValue(document_.model());
}

bool DiffPanel::showsValues() const {
    return tabs_->currentIndex() == 1;
}

void DiffPanel::reveal(const Object& object) {
    if (exists(document_.model(), object)) {
        document_.reveal(object);
        valuesView_->mark(object);
    }
}

void DiffPanel::showStructure() {
    if (!comparison_) {
        empty_->showMessage(tr("Comparing…"));
    } else if (comparison_->diff.empty()) {
        empty_->showMessage(other_ ? tr("No differences") : tr("No changes since the file was opened"), {},
                            tr("Compare with Another File…"));
    } else {
        empty_->showContent();
        status_->setText(displayText(comparison_->diff.summary()));
    }
    if (isVisible() && comparison_ && !comparison_->diff.operators.empty()) {
        graph_->setOverlay(diffOverlayId, comparison_->overlay(Comparison::Side::After));
    } else {
        graph_->clearOverlay(diffOverlayId);
    }
}

void DiffPanel::showValues() {
    const bool hasResult = hasCurrentValues() && values_->result && !valuesJob_.running();
    if (hasResult) {
        empty_->showContent();
        status_->setText(summaryOfValues(values_->second, *values_->result));
    } else if (valuesJob_.running()) {
        empty_->showMessage(tr("Running both models…"));
    } else if (hasCurrentValues()) {
        empty_->showMessage(tr("The values cannot be compared"), values_->failure);
    } else {
        empty_->showMessage(values_ ? tr("The model has changed") : tr("Do both compute the same?"),
                            tr("Runs the two models on the same inputs and compares each tensor."),
                            tr("Compare Values"));
    }
    if (isVisible() && hasResult && values_->result->firstDivergence() != nullptr) {
        graph_->setOverlay(diffOverlayId, errorOverlay(*values_->result));
    } else {
        graph_->clearOverlay(diffOverlayId);
    }
}

void DiffPanel::showState() {
    status_->clear();
    const bool hasValues = showsValues() && hasCurrentValues() && values_->result;
    const std::string notes = hasValues ? joined(values_->result->notes, " ") : "";
    notes_->setText(displayText(elided(notes, 600)));
    notes_->setToolTip(plainToolTip(displayText(notes)));
    notes_->setVisible(!notes.empty());
    valueControls_->setVisible(showsValues());
    dataBar_->setVisible(showsValues() && settings_.usesData);
    pages_->setCurrentIndex(tabs_->currentIndex());
    showsValues() ? showValues() : showStructure();
}

void DiffPanel::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    refresh();
}

void DiffPanel::hideEvent(QHideEvent* event) {
    QWidget::hideEvent(event);
    // The window may be closing, with the graph gone already.
    if (graph_) {
        graph_->clearOverlay(diffOverlayId);
    }
}

} // namespace circlet
