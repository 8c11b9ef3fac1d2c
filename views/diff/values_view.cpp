#include "views/diff/values_view.h"

#include "core/scene/names.h"
#include "views/diff/error_plot.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/widgets/row_list.h"

#include <cmath>

namespace circlet {
namespace {

enum ValueColumn : std::uint8_t {
    PlaceColumn,
    TensorColumn,
    ErrorColumn,
    CosineColumn,
    RatioColumn,
    OwnColumn
};

QString decibelText(double ratio) {
    if (std::isinf(ratio)) {
        return ratio > 0 ? ValuesView::tr("equal") : ValuesView::tr("−∞ dB");
    }
    return ValuesView::tr("%1 dB").arg(ratio, 0, 'f', 1);
}

RowList::Cell ratioCell(const Deviation& deviation) {
    return {decibelText(deviation.signalToNoise()), deviation.signalToNoise(),
            deviation.maxError() == 0 ? Color::MutedText : Color::Text};
}

RowList::Cell valueCell(const Model& model, const TensorComparison& each, int row, int column) {
    const Deviation& total = each.total;
    switch (column) {
    case PlaceColumn: return {each.op.valid() ? operatorLabel(model, each.op) : ValuesView::tr("input"), row};
    case TensorColumn:
        return {displayText(scene::tellingName(model.tensor(each.inB).name, 28)), {}, Color::MutedText};
    case ErrorColumn:
        return {total.sizesDiffer() ? ValuesView::tr("other size")
                                    : QString::number(total.maxError(), 'g', 3),
                total.maxError(), each.diverges() ? Color::Changed : Color::MutedText};
    case CosineColumn: return {QString::number(total.cosine(), 'f', 5), total.cosine()};
    case RatioColumn: return ratioCell(total);
    default: return each.own ? ratioCell(*each.own) : RowList::Cell();
    }
}

} // namespace

Object placeOf(const TensorComparison& comparison) {
    return comparison.op.valid() ? Object::of(comparison.op) : Object::of(comparison.inB);
}

scene::Coloring errorOverlay(const ValueComparison& values) {
    const bool own = !values.rankedByOwnError().empty();
    const QString title =
        own ? ValuesView::tr("Own error, as noise to signal") : ValuesView::tr("Error, as noise to signal");
    const auto describe = [](double share) {
        return QString::number(share * 100, 'g', 3).toStdString() + '%';
    };
    scene::Coloring overlay{.title = title.toStdString(), .describe = describe, .heatAdds = false};
    for (const TensorComparison& each : values.tensors) {
        if (each.op.valid() && (own ? each.own.has_value() : each.diverges())) {
            const double ratio = each.own.value_or(each.total).signalToNoise();
            overlay.marks[each.op] = {.heat = std::min(std::pow(10, -ratio / 20), 1.0),
                                      .badge = decibelText(ratio).toStdString()};
        }
    }
    return overlay;
}

ValuesView::ValuesView(QWidget* parent)
    : QSplitter(parent), list_(new RowList(tr("Compared tensors"), {{tr("Operator"), 17},
                                                                    {tr("Tensor")},
                                                                    {tr("Max error"), 8, true},
                                                                    {tr("Cosine"), 7, true},
                                                                    {tr("SNR"), 7, true},
                                                                    {tr("Own SNR"), 9, true}})),
      plot_(new ErrorPlot) {
    list_->setObjectName("diff-values");
    addWidget(list_);
    addWidget(plot_);
    setChildrenCollapsible(false);
    setSizes({1400, 600});
    setFocusProxy(list_);
    const auto choose = [this](int index) {
        emit objectChosen(placeOf(values_->tensors[static_cast<std::size_t>(index)]));
    };
    connect(list_, &RowList::rowChosen, this, choose);
    connect(plot_, &ErrorPlot::chosen, this, choose);
}

void ValuesView::setValues(const Model& second, const std::shared_ptr<const ValueComparison>& values) {
    values_ = values;
    plot_->setValues(values);
    list_->setRows(static_cast<int>(values->tensors.size()), [second, values](int row, int column) {
        return valueCell(second, values->tensors[static_cast<std::size_t>(row)], row, column);
    });
    const bool own = !values->rankedByOwnError().empty();
    list_->setColumnHidden(OwnColumn, !own);
    list_->sortByColumn(own ? OwnColumn : PlaceColumn, Qt::AscendingOrder);
}

void ValuesView::mark(const Object& object) {
    if (!values_) {
        return;
    }
    const auto found = std::ranges::find_if(values_->tensors, [&](const TensorComparison& each) {
        return placeOf(each) == object || each.inB == object.tensor;
    });
    const int index =
        found == values_->tensors.end() ? -1 : static_cast<int>(found - values_->tensors.begin());
    plot_->setCurrent(index);
    list_->setCurrentRow(index);
}

} // namespace circlet
