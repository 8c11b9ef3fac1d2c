#include "views/quantize/layer_errors.h"

#include "core/base/text.h"
#include "views/text.h"

#include <QHeaderView>

namespace circlet {
namespace {

using namespace quantizer;

double totalNoise(const Outcome& outcome) {
    double total = 0;
    for (const auto& [id, noise] : outcome.noise) {
        total += noise;
    }
    return total;
}

std::string precisionText(const Scheme& scheme, Precision precision) {
    return scheme.needsRanges() || precision == Precision::Float ? nameOf(precision)
                                                                 : nameOf(scheme.storedAs) + " weights";
}

/// In the float model and in the quantised one.
std::pair<TensorId, TensorId> tensorsToShow(const Study& study, const Model& quantized,
                                            const Object& selected) {
    const Model& floats = study.floats;
    for (const std::size_t slot :
         floats.contains(selected.op) ? valueSlots(floats, selected.op) : std::vector<std::size_t>()) {
        if (study.histograms.contains(floats.op(selected.op).input(slot))) {
            return {floats.op(selected.op).input(slot), quantized.op(selected.op).input(slot)};
        }
    }
    const OpId producer = floats.producer(selected.tensor);
    const bool isFirstResult = producer.valid() && floats.op(producer).output() == selected.tensor;
    return {selected.tensor, isFirstResult ? quantized.op(producer).output() : selected.tensor};
}

} // namespace

LayerErrorTable::LayerErrorTable(QWidget* parent) : QTreeWidget(parent) {
    setObjectName("quantize-layers");
    setAccessibleName(tr("Layers"));
    setHeaderLabels({tr("Layer"), tr("Operator"), tr("Precision"), tr("Share of error"), tr("Note")});
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    setSelectionMode(ExtendedSelection);
    setTextElideMode(Qt::ElideRight);
    header()->resizeSection(LayerColumn, 150);
    headerItem()->setToolTip(
        ShareColumn,
        tr("What rounding the layer's weights and inputs adds to the error of the model's outputs"));
}

void LayerErrorTable::showResult(const QuantizeDraft::Result& result) {
    const Outcome& outcome = result.outcome;
    const Model& model = result.studied->study.floats;
    const auto noiseOf = [&](OpId id) { return outcome.noise.contains(id) ? outcome.noise.at(id) : 0; };
    const QSignalBlocker quiet(this);
    clear();
    rows_ = allOperators(model);
    std::erase_if(rows_, [&](OpId id) { return !outcome.plan.choices.contains(id); });
    std::ranges::stable_sort(rows_, std::greater(), noiseOf);
    const double total = totalNoise(outcome);
    QList<QTreeWidgetItem*> items;
    for (const OpId id : rows_) {
        const Choice& choice = outcome.plan.choices.at(id);
        const bool isLoud = noiseOf(id) > 0;
        const std::string note =
            isLoud ? "alone it would leave " + formatDecibels(decibelsOf(noiseOf(id))) : choice.reason;
        auto* item = new QTreeWidgetItem({displayText(model.name(id)), displayText(model.typeName(id)),
                                          displayText(precisionText(*outcome.plan.scheme, choice.precision)),
                                          displayText(isLoud ? formatShare(noiseOf(id) / total) : ""),
                                          displayText(note)});
        item->setData(ShareColumn, Qt::TextAlignmentRole,
                      QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter));
        for (const Column column : {LayerColumn, NoteColumn}) {
            item->setToolTip(column, plainToolTip(item->text(column)));
        }
        items.append(item);
    }
    addTopLevelItems(items);
    for (const Column column : {TypeColumn, PrecisionColumn, ShareColumn}) {
        resizeColumnToContents(column);
    }
}

std::vector<OpId> LayerErrorTable::selectedOperators() const {
    std::vector<OpId> ids;
    for (const QModelIndex& index : selectionModel()->selectedRows()) {
        ids.push_back(rows_.at(index.row()));
    }
    return ids;
}

void LayerErrorTable::selectOperators(std::span<const OpId> ids) {
    const std::set<OpId> wanted(ids.begin(), ids.end());
    const std::vector<OpId> selected = selectedOperators();
    if (std::set(selected.begin(), selected.end()) == wanted) {
        return;
    }
    QItemSelection selection;
    for (int row = 0; row < topLevelItemCount(); ++row) {
        if (wanted.contains(rows_[row])) {
            selection.select(model()->index(row, 0), model()->index(row, NoteColumn));
        }
    }
    const QSignalBlocker quiet(this);
    selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
    if (!selection.empty()) {
        selectionModel()->setCurrentIndex(selection.front().topLeft(), QItemSelectionModel::NoUpdate);
        scrollTo(selection.front().topLeft());
    }
}

scene::Coloring errorColoring(const QuantizeDraft::Result& result) {
    scene::Coloring coloring{.title = "Share of the quantisation error", .describe = formatShare};
    const double total = totalNoise(result.outcome);
    for (const auto& [id, noise] : result.outcome.noise) {
        if (noise > 0) {
            coloring.marks[id].heat = noise / total;
        }
    }
    return coloring;
}

BarPlot::Series activationHistogram(const QuantizeDraft::Result& result, const Object& selected) {
    const Study& study = result.studied->study;
    const auto [id, stored] = tensorsToShow(study, result.outcome.model, selected);
    const auto found = study.histograms.find(id);
    if (found == study.histograms.end()) {
        return {.title = QObject::tr("Select a layer or a tensor to see its values")};
    }
    const Histogram& histogram = found->second;
    const auto text = [](double value) { return displayText(fmt::format("{:.3g}", value)); };
    const double step = histogram.range.width() / static_cast<double>(histogram.counts.size());
    const QString subject = selected.op.valid() ? QObject::tr("Its input") : QObject::tr("The tensor");
    // Rare values decide a range, so they must stay visible beside the common ones.
    BarPlot::Series series{.title = QObject::tr("%1 stays float").arg(subject),
                           .firstLabel = text(histogram.range.lowest),
                           .lastLabel = text(histogram.range.highest),
                           .describeValue = [](double height) {
                               return displayText(formatCount(std::llround(std::expm1(height))));
                           }};
    series.describeBar = [=](std::size_t bar) {
        const double from = histogram.range.lowest + step * static_cast<double>(bar);
        return QObject::tr("%1 from %2 to %3")
            .arg(displayText(counted(histogram.counts[bar], "value")), text(from), text(from + step));
    };
    for (const std::int64_t count : histogram.counts) {
        series.bars.push_back(count > 0 ? ValueRange{0, std::log1p(static_cast<double>(count))}
                                        : ValueRange());
    }
    if (const auto encoding = quantized::quantizedEncodingOf(result.outcome.model, stored)) {
        const Range held = encoding->range();
        series.title =
            QObject::tr("%1: %2 holds %3 to %4")
                .arg(subject, displayText(nameOf(encoding->type)), text(held.lowest), text(held.highest));
        series.band = {(held.lowest - histogram.range.lowest) / histogram.range.width(),
                       (held.highest - histogram.range.lowest) / histogram.range.width()};
    }
    return series;
}

} // namespace circlet
