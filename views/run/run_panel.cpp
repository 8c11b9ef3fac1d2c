#include "views/run/run_panel.h"

#include "core/base/text.h"
#include "views/canvas/graph_view.h"
#include "views/data/data_chooser.h"
#include "views/document.h"
#include "views/empty_state.h"
#include "views/run/run_values.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"
#include "views/widgets/menu_button.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSpinBox>

namespace circlet {

constexpr const char* runOverlayId = "run";

RunPanel::RunPanel(GraphView& graph, AskPath askPath, QWidget* parent)
    : QWidget(parent), document_(graph.document()), graph_(graph),
      menus_{request_, std::move(askPath), [this] { followMenus(); }}, results_(new RunResults),
      empty_(new EmptyState(results_, "run")), overlayBox_(new QComboBox), status_(new ElidedLabel),
      seed_(new QSpinBox), sample_(new QSpinBox), chooser_(new DataChooser(document_, menus_.askPath)),
      dataBar_(makeDataBar()) {
    QBoxLayout* column = columnLayout(this);
    column->addWidget(makeBar());
    column->addWidget(dataBar_);
    column->addWidget(empty_, 1);
    connectResults();
    connect(&document_, &Document::changed, this, &RunPanel::showState);
    connect(&document_, &Document::modelReset, this, &RunPanel::startOver);
    connect(&job_, &Job::runningChanged, this, &RunPanel::showState);
    connect(&graph_, &GraphView::overlayChanged, this, [this] {
        if (graph_.overlayId() != runOverlayId && isCurrent() && report_->result) {
            overlayBox_->setCurrentIndex(0);
        }
    });
    showState();
}

QWidget* RunPanel::makeBar() {
    auto* runButton = new QPushButton(tr("Run"));
    runButton->setObjectName("run-now");
    theme::setRole(runButton, "primary");
    connect(runButton, &QPushButton::clicked, this, [this] { run(); });
    setFocusProxy(runButton);

    seed_->setAccessibleName(tr("Seed of the random inputs"));
    seed_->setPrefix(tr("Seed "));
    seed_->setRange(0, 999'999);
    seed_->setKeyboardTracking(false);
    connect(seed_, &QSpinBox::valueChanged, this, [this](int value) {
        request_.seed = static_cast<std::uint64_t>(value);
        run();
    });

    overlayBox_->setObjectName("run-overlay");
    overlayBox_->setAccessibleName(tr("Overlay on the graph"));
    overlayBox_->addItems({tr("No overlay"), tr("Time"), tr("Value range"), tr("Saturation")});
    connect(overlayBox_, &QComboBox::currentIndexChanged, this, &RunPanel::showOverlay);

    auto* nanButton = new QPushButton(tr("First NaN"));
    nanButton->setToolTip(tr("Go to the first NaN or infinity"));
    connect(nanButton, &QPushButton::clicked, this, &RunPanel::goToFirstNonFinite);

    status_->setObjectName("run-status");
    QPushButton* inputs =
        menuButton(tr("Inputs"), [this](QMenu& menu) { menus_.fillInputs(menu, document_.model()); });
    QPushButton* options =
        menuButton(tr("Options"), [this](QMenu& menu) { menus_.fillOptions(menu, document_.model()); });
    return controlBar(4, {runButton, inputs, seed_, sample_, options, status_, overlayBox_, nanButton},
                      status_);
}

QWidget* RunPanel::makeDataBar() {
    sample_->setObjectName("run-sample");
    sample_->setAccessibleName(tr("Sample of the data set"));
    sample_->setPrefix(tr("Sample "));
    sample_->setRange(0, 9'999'999);
    sample_->setKeyboardTracking(false);
    connect(sample_, &QSpinBox::valueChanged, this, [this](int value) { runSample(value, nullptr); });
    connect(&document_, &Document::modelChanged, this, [this] { request_.held.reset(); });

    connect(chooser_, &DataChooser::changed, this, &RunPanel::followData);
    request_.data = chooser_->choice();
    return controlBar(4, {chooser_}, chooser_);
}

void RunPanel::followData() {
    const DocumentData& data = DocumentData::of(document_);
    if (request_.data.path != data.choice().path ||
        request_.data.options.limit != data.choice().options.limit) {
        request_.sample = 0;
    }
    request_.data = data.choice();
    request_.held.reset();
    request_.usesData&& isVisible() ? runSample(request_.sample, nullptr) : showState();
}

void RunPanel::followMenus() {
    if (request_.usesData) {
        const QSignalBlocker quiet(chooser_);
        DocumentData::of(document_).setSignature(request_.signature);
    }
    run();
}

void RunPanel::runSample(std::size_t index, const HeldSample* held) {
    request_.clearInputs(true);
    request_.sample = index;
    request_.signature = DocumentData::of(document_).signature();
    if (held != nullptr) {
        request_.subgraph = 0;
        request_.held = *held;
    }
    run();
}

void RunPanel::connectResults() {
    connect(results_, &RunResults::objectChosen, this, [this](const Object& object) {
        if (exists(document_.model(), object)) {
            document_.reveal(object);
        }
    });
    connect(results_, &RunResults::tensorOpened, this, [this](TensorId id) {
        if (document_.model().contains(id)) {
            document_.reveal(Object::of(id));
            emit valuesRequested();
        }
    });
    connect(&document_, &Document::selectionChanged, this,
            [this] { results_->markOperator(document_.current().op); });
    connect(empty_, &EmptyState::triggered, this, [this] {
        if (isCurrent() && report_->failedAt.valid()) {
            document_.reveal(Object::of(report_->failedAt));
        }
    });
}

void RunPanel::run(OpId stopAfter) {
    if (request_.usesData && request_.data.path.empty()) {
        startOver();
        return;
    }
    RunRequest request = request_;
    request.stopAfter = stopAfter;
    job_.start(
        tr("Running"),
        [model = document_.model(), request](const Progress& progress) {
            return performRun(model, request, progress);
        },
        [this](RunReport report) { accept(std::move(report)); });
}

void RunPanel::goToFirstNonFinite() {
    const Model model = document_.model();
    job_.start(
        tr("Looking for NaN"),
        [model, request = request_](const Progress& progress) {
            return searchNonFinite(model, request, progress);
        },
        [this](const std::optional<NonFinite>& found) {
            const QString text = found ? displayText(found->text) : tr("No tensor holds NaN or an infinity");
            status_->setText(text);
            theme::setRole(status_, found ? "error" : "success");
            emit noted(text);
            if (found && document_.model().contains(found->tensor)) {
                document_.reveal(document_.model().contains(found->op) ? Object::of(found->op)
                                                                       : Object::of(found->tensor));
            }
        });
}

std::shared_ptr<const RunReport> RunPanel::completeRun() const {
    return report_ && report_->result && !report_->request.stopAfter.valid() ? report_ : nullptr;
}

void RunPanel::accept(RunReport report) {
    report_ = std::make_shared<const RunReport>(std::move(report));
    RunValues::of(document_).store(report_->model, report_->result);
    if (report_->result) {
        results_->showReport(report_);
        results_->markOperator(document_.current().op);
    }
    showState();
}

void RunPanel::startOver() {
    job_.cancel();
    report_.reset();
    RunValues::of(document_).store({}, nullptr);
    showState();
}

bool RunPanel::isCurrent() const {
    return report_ && report_->model.isSameValue(document_.model());
}

QString RunPanel::summary() const {
    if (!isCurrent()) {
        return tr("The model has changed since this run");
    }
    double seconds = 0;
    for (const OperatorReport& each : report_->operators) {
        seconds += each.time.seconds;
    }
    QString text =
        tr("%1 in %2")
            .arg(displayText(counted(std::ssize(report_->operators), "operator")), formatSeconds(seconds));
    if (report_->sample) {
        text = displayText(report_->sample->title) + ": " + text;
    }
    if (report_->request.stopAfter.valid()) {
        text += tr(", up to %1")
                    .arg(displayText(
                        circlet::objectName(report_->model, Object::of(report_->request.stopAfter))));
    }
    if (!report_->checks.empty()) {
        switch (std::ranges::max(report_->checks, {}, &OutputCheck::agreement).agreement) {
        case Agreement::Differs: text += tr("; outputs differ from the recorded ones"); break;
        case Agreement::Unsure: text += tr("; cannot tell whether the outputs are as recorded"); break;
        case Agreement::ByOperator: text += tr("; outputs as recorded, judged operator by operator"); break;
        default: text += tr("; outputs as recorded");
        }
    }
    if (!report_->notes.empty()) {
        text += ". " + displayText(joined(report_->notes, " "));
    }
    return text;
}

void RunPanel::showState() {
    const bool hasResult = report_ && report_->result;
    const bool differs = hasResult && !std::ranges::all_of(report_->checks, &OutputCheck::matches);
    status_->setText(job_.running() ? tr("Running…") : (hasResult ? summary() : QString()));
    theme::setRole(status_, hasResult && !job_.running() && (differs || !isCurrent()) ? "warning" : "muted");
    seed_->setVisible(!request_.usesData);
    sample_->setVisible(request_.usesData);
    dataBar_->setVisible(request_.usesData);
    const bool hasPicture = hasResult && report_->sample && report_->sample->picture;
    chooser_->setPicture(hasPicture ? thumbnailOf(*report_->sample->picture, 64) : QImage());
    const QSignalBlocker quiet(sample_);
    sample_->setValue(static_cast<int>(request_.sample));
    overlayBox_->setEnabled(hasResult && isCurrent());
    if (hasResult) {
        empty_->showContent();
    } else if (isCurrent()) {
        empty_->showMessage(tr("The run failed"), displayText(report_->failure),
                            report_->failedAt.valid() ? tr("Show the Operator") : QString());
    } else if (request_.usesData && request_.data.path.empty()) {
        empty_->showMessage(tr("Choose a data set"), tr("Its samples can then be run one by one."));
    } else {
        empty_->showMessage(tr("Run the model to see its values"),
                            tr("Inputs are random unless you choose files. Afterwards, any edge shows its "
                               "values in the Tensor panel."));
    }
    showOverlay();
}

void RunPanel::showOverlay() {
    const auto kind = static_cast<RunOverlay>(overlayBox_->currentIndex());
    if (kind != RunOverlay::None && isCurrent() && report_->result) {
        graph_.setOverlay(runOverlayId, runOverlay(*report_, kind));
    } else {
        graph_.clearOverlay(runOverlayId);
    }
}

} // namespace circlet
