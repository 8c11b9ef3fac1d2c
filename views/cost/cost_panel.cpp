#include "views/cost/cost_panel.h"

#include "core/base/text.h"
#include "core/reports/colorings.h"
#include "views/cost/cost_tree.h"
#include "views/empty_state.h"
#include "views/presentation.h"
#include "views/text.h"
#include "views/widgets/bar_plot.h"
#include "views/widgets/controls.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QSplitter>

namespace circlet {
namespace {

/// The largest tensors that are alive at a step.
QString largestAlive(const CostReport& report, std::size_t step) {
    constexpr qsizetype most = 3;
    QStringList names;
    for (const MemoryProfile::Life& life : report.memory.lives) {
        if (life.first <= step && step <= life.last && names.size() < most) {
            names += displayText(
                fmt::format("tensor:{} ({})", report.model.indexOf(life.tensor), formatBytes(life.bytes)));
        }
    }
    return names.join(", ");
}

BarPlot::Series memorySeries(const std::shared_ptr<const CostReport>& report) {
    const MemoryProfile& memory = report->memory;
    BarPlot::Series series{.title = memory.hasDynamicShapes
                                        ? QObject::tr("Live activation memory (dynamic sizes as 1)")
                                        : QObject::tr("Live activation memory, in execution order"),
                           .firstLabel = "op:0",
                           .lastLabel = QString("op:%1").arg(memory.live.size() - 1),
                           .describeValue = [](double bytes) {
                               return displayText(formatBytes(static_cast<std::uint64_t>(bytes)));
                           }};
    series.describeBar = [report](std::size_t step) {
        return QObject::tr("%1 at op:%2: %3")
            .arg(displayText(formatBytes(report->memory.live[step])), QString::number(step),
                 largestAlive(*report, step));
    };
    for (const std::int64_t bytes : memory.live) {
        series.bars.push_back({0, static_cast<double>(bytes)});
    }
    return series;
}

} // namespace

CostPanel::CostPanel(QWidget* parent)
    : DocumentPanel(parent), tree_(new CostTree), memory_(new BarPlot), totals_(new ElidedLabel),
      measure_(new QComboBox), peak_(new QPushButton) {
    memory_->setObjectName("memory-plot");
    memory_->setAccessibleName(tr("Live activation memory"));
    auto* halves = new QSplitter;
    halves->addWidget(tree_);
    halves->addWidget(memory_);
    halves->setSizes({6500, 3500});
    state_ = new EmptyState(halves, "chart");
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(makeBar());
    layout->addWidget(state_, 1);
    setFocusProxy(tree_);
    connect(tree_, &CostTree::picked, this,
            [this](const std::vector<OpId>& operators) { document()->revealOperators(operators); });
    connect(memory_, &BarPlot::picked, this, &CostPanel::revealStep);
    connect(peak_, &QPushButton::clicked, this, [this] { revealStep(report_->memory.peakStep); });
    connect(measure_, &QComboBox::currentIndexChanged, this, &CostPanel::colorBy);
    CostPanel::forget();
}

QWidget* CostPanel::makeBar() {
    totals_->setObjectName("cost-totals");
    peak_->setObjectName("memory-peak");
    peak_->setToolTip(tr("Go to the operator at which the most activation memory is alive"));
    measure_->setObjectName("cost-overlay");
    measure_->setAccessibleName(tr("Colour the graph"));
    measure_->addItem(tr("No colour on the graph"));
    for (const CostMeasure& measure : costMeasures) {
        measure_->addItem(tr("Colour by %1").arg(QString(measure.title).toLower()), measure.name);
    }
    return controlBar(theme::spacing() / 2, {totals_, measure_, peak_}, totals_);
}

void CostPanel::colorBy(int item) {
    if (document() == nullptr) {
        return;
    }
    Presentation& presentation = Presentation::of(*document());
    if (item > 0) {
        presentation.colorBy(*findColoring(costMeasures[item - 1].name));
    } else {
        presentation.clearColoring();
    }
}

void CostPanel::showColoring() {
    const QSignalBlocker quiet(measure_);
    measure_->setCurrentIndex(std::max(0, measure_->findData(Presentation::of(*document()).coloringId())));
}

void CostPanel::forget() {
    job_.cancel();
    report_.reset();
    tree_->setReport(nullptr);
    memory_->setSeries({});
    totals_->clear();
    peak_->hide();
    state_->showContent();
    if (document() == nullptr) {
        state_->showMessage(tr("No model is open"),
                            tr("Open one to see where its arithmetic and memory go."));
    }
}

void CostPanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::subgraphChanged, context, [this] { invalidate(); });
    connect(&document, &Document::selectionChanged, context, [this] { markSelection(); });
    const Presentation& presentation = Presentation::of(document);
    connect(&presentation, &Presentation::groupingChanged, context, [this] { invalidate(); });
    connect(&presentation, &Presentation::coloringChanged, context, [this] { showColoring(); });
    showColoring();
}

void CostPanel::refresh() {
    job_.start(
        tr("Measuring cost"),
        [model = document()->model(), subgraph = document()->subgraph(),
         grouping = Presentation::of(*document()).grouping()](const Progress& progress) {
            return std::make_shared<const CostReport>(reportCost(model, subgraph, grouping, progress));
        },
        [this](std::shared_ptr<const CostReport> report) { showReport(std::move(report)); });
}

void CostPanel::showReport(std::shared_ptr<const CostReport> report) {
    if (report->operators.empty()) {
        forget();
        state_->showMessage(tr("This subgraph has no operators"));
        return;
    }
    report_ = std::move(report);
    const OperatorCost& total = report_->total;
    totals_->setText(displayText(fmt::format(
        "{} multiply-adds  ·  {} parameters  ·  {} of weights", formatMagnitude(total.multiplyAdds),
        formatMagnitude(total.parameters), formatBytes(total.weightBytes))));
    peak_->setText(tr("Peak: %1 at op:%2")
                       .arg(displayText(formatBytes(report_->memory.peak)))
                       .arg(report_->memory.peakStep));
    peak_->show();
    tree_->setReport(report_);
    memory_->setSeries(memorySeries(report_));
    state_->showContent();
    markSelection();
}

void CostPanel::markSelection() {
    const OpId op = document()->current().op;
    const bool isHere =
        report_ && report_->model.contains(op) && report_->model.subgraphOf(op) == report_->subgraph;
    memory_->setCurrent(isHere ? std::optional<std::size_t>(report_->model.indexOf(op)) : std::nullopt);
}

void CostPanel::revealStep(std::size_t step) {
    document()->reveal(Object::of(report_->model.operators(report_->subgraph)[step]));
}

} // namespace circlet
