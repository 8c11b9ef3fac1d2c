#include "views/run/run_results.h"

#include "core/base/text.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/row_list.h"

#include <QFileInfo>

#include <cmath>

namespace circlet {
namespace {

enum OperatorColumn : std::uint8_t {

    TypeColumn,
    TimeColumn,
    KernelColumn,
    RangeColumn,
    SaturationColumn
};

QString briefNumber(double value) {
    return QString::number(value, 'g', 3);
}

QString percentText(double share) {
    return QString::number(share * 100, 'f', 1) + '%';
}

double largestMagnitude(const ValueSummary& values) {
    return std::max(-values.minimum, values.maximum);
}

QString rangeText(const ValueSummary& values) {
    return values.hasNonFinite ? RunResults::tr("NaN or ∞")
                               : briefNumber(values.minimum) + " … " + briefNumber(values.maximum);
}

const std::vector<TensorId>& outputIdsOf(const RunReport& report) {
    return report.request.stopAfter.valid() ? report.model.op(report.request.stopAfter).outputs
                                            : report.entry.outputs;
}

RowList::Cell operatorCell(const RunReport& report, int row, int column) {
    const OperatorReport& each = report.operators[static_cast<std::size_t>(row)];
    const bool ran = each.time.calls > 0;
    const ValueSummary* values = each.values ? &*each.values : nullptr;
    switch (column) {
    case TypeColumn: return {operatorLabel(report.model, each.op), row};
    case TimeColumn: return {ran ? formatSeconds(each.time.seconds) : QString(), each.time.seconds};
    case KernelColumn:
        return {ran ? displayText(each.time.kernel) : RunResults::tr("constant"), {}, Color::MutedText};
    case RangeColumn:
        if (values != nullptr) {
            return {rangeText(*values), values->hasNonFinite ? INFINITY : largestMagnitude(*values),
                    values->hasNonFinite ? Color::Error : Color::Text};
        }
        return {};
    default:
        return values != nullptr && values->saturation
                   ? RowList::Cell{percentText(*values->saturation), values->saturation}
                   : RowList::Cell();
    }
}

QString firstValues(const Tensor& tensor, const Array& stored) {
    const bool hasOneScale = holdsQuantizedValues(tensor) && tensor.quantization->scale.size() == 1;
    const Array real =
        hasOneScale ? realValuesOf(tensor, stored.strided({std::min<std::int64_t>(stored.size(), 5)}, {1}))
                    : stored;
    if (!isFloat(real.type())) {
        return displayText(formatValues(real, 8));
    }
    QStringList numbers;
    for (std::int64_t index = 0; index < std::min<std::int64_t>(real.size(), 4); ++index) {
        numbers << QString::number(real.real(index), 'g', 4);
    }
    return '[' + numbers.join(", ") + (real.size() > 4 ? ", …]" : "]");
}

/// An input tells where it came from, and an output how it compares, or else its first values.
RowList::Cell portCell(const RunReport& report, int row, int column) {
    const bool isInput = row < std::ssize(report.inputs);
    const std::size_t index = static_cast<std::size_t>(row) - (isInput ? 0 : report.inputs.size());
    const Array& array = isInput ? report.inputs[index] : report.result->outputs[index];
    const Tensor& tensor =
        report.model.tensor(isInput ? report.entry.inputs[index] : outputIdsOf(report)[index]);
    if (column == 0) {
        return {(isInput ? RunResults::tr("in %1") : RunResults::tr("out %1")).arg(index) + "  " +
                    displayText(tensor.name),
                row};
    }
    if (column == 1) {
        return {displayText(nameOf(array.type()) + " " + formatShape(array.shape())), {}, Color::MutedText};
    }
    if (isInput && report.sample) {
        return {displayText(report.sample->title), {}, Color::MutedText};
    }
    if (isInput) {
        const std::string& file = report.request.fileOf(index);
        return {file.empty() ? RunResults::tr("random, seed %1").arg(report.request.seed)
                             : QFileInfo(fromPath(file)).fileName(),
                {},
                Color::MutedText};
    }
    if (index < report.checks.size()) {
        const OutputCheck& check = report.checks[index];
        const Color failure = check.agreement == Agreement::Unsure ? Color::Warning : Color::Error;
        return {displayText(check.verdict), {}, check.matches ? Color::Success : failure};
    }
    const bool hasClasses = index < report.classes.size() && !report.classes[index].empty();
    return {hasClasses ? displayText(report.classes[index]) : firstValues(tensor, array)};
}

std::optional<scene::Coloring::Mark> markOf(const OperatorReport& each, RunOverlay kind) {
    if (kind == RunOverlay::Time) {
        return each.time.calls > 0 ? std::optional(scene::Coloring::Mark{.heat = each.time.seconds})
                                   : std::nullopt;
    }
    if (!each.values || (kind == RunOverlay::Saturation && !each.values->saturation)) {
        return std::nullopt;
    }
    if (kind == RunOverlay::Saturation) {
        return {{.heat = each.values->saturation}};
    }
    if (each.values->hasNonFinite) {
        return {{.kind = 0, .badge = rangeText(*each.values).toStdString()}};
    }
    return {{.heat = largestMagnitude(*each.values), .badge = rangeText(*each.values).toStdString()}};
}

} // namespace

QString formatSeconds(double seconds) {
    if (seconds >= 1) {
        return RunResults::tr("%1 s").arg(seconds, 0, 'f', 2);
    }
    return seconds >= 1e-3 ? RunResults::tr("%1 ms").arg(seconds * 1e3, 0, 'f', 1)
                           : RunResults::tr("%1 µs").arg(seconds * 1e6, 0, 'f', 0);
}

scene::Coloring runOverlay(const RunReport& report, RunOverlay kind) {
    QString title = RunResults::tr("Time");
    auto describe = formatSeconds;
    if (kind != RunOverlay::Time) {
        title = kind == RunOverlay::Range ? RunResults::tr("Largest magnitude")
                                          : RunResults::tr("Saturated values");
        describe = kind == RunOverlay::Range ? briefNumber : percentText;
    }
    scene::Coloring overlay{.title = title.toStdString(),
                            .classes = {{.hue = scene::Hue::named("error")}},
                            .describe = [describe](double amount) { return describe(amount).toStdString(); },
                            .heatAdds = kind == RunOverlay::Time};
    for (const OperatorReport& each : report.operators) {
        if (const auto mark = markOf(each, kind)) {
            overlay.marks[each.op] = *mark;
        }
    }
    return overlay;
}

RunResults::RunResults(QWidget* parent)
    : QSplitter(parent),
      ports_(new RowList(tr("Inputs and outputs"), {{tr("Tensor"), 12}, {tr("Type"), 15}, {tr("Values")}})),
      operators_(new RowList(tr("Operators that ran"), {{tr("Operator")},
                                                        {tr("Time"), 6, true},
                                                        {tr("Kernel"), 8},
                                                        {tr("Range"), 12},
                                                        {tr("Saturated"), 8, true}})) {
    ports_->setObjectName("run-ports");
    operators_->setObjectName("run-operators");
    addWidget(ports_);
    addWidget(operators_);
    setChildrenCollapsible(false);
    setSizes({900, 1100});
    setFocusProxy(ports_);
    connect(ports_, &RowList::rowChosen, this,
            [this](int row) { emit objectChosen(Object::of(tensorAt(row))); });
    connect(ports_, &RowList::rowOpened, this, [this](int row) { emit tensorOpened(tensorAt(row)); });
    connect(operators_, &RowList::rowChosen, this,
            [this](int row) { emit objectChosen(Object::of(operatorAt(row))); });
    connect(operators_, &RowList::rowOpened, this,
            [this](int row) { emit tensorOpened(report_->model.op(operatorAt(row)).output()); });
}

void RunResults::showReport(const std::shared_ptr<const RunReport>& report) {
    report_ = report;
    ports_->setRows(static_cast<int>(report->inputs.size() + report->result->outputs.size()),
                    [report](int row, int column) { return portCell(*report, row, column); });
    operators_->setRows(static_cast<int>(report->operators.size()),
                        [report](int row, int column) { return operatorCell(*report, row, column); });
    operators_->setColumnHidden(SaturationColumn,
                                std::ranges::none_of(report->operators, [](const OperatorReport& each) {
                                    return each.values && each.values->saturation;
                                }));
}

void RunResults::markOperator(OpId op) {
    if (report_ && op.valid()) {
        const auto found = std::ranges::find(report_->operators, op, &OperatorReport::op);
        operators_->setCurrentRow(static_cast<int>(found - report_->operators.begin()));
    }
}

TensorId RunResults::tensorAt(int row) const {
    const auto index = static_cast<std::size_t>(row);
    const std::vector<TensorId>& inputs = report_->entry.inputs;
    return index < inputs.size() ? inputs[index] : outputIdsOf(*report_)[index - inputs.size()];
}

} // namespace circlet
