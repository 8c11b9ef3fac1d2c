#include "views/tensor/tensor_view.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "views/tensor/heat_map_view.h"
#include "views/tensor/slice_picker.h"
#include "views/tensor/value_grid.h"
#include "views/text.h"
#include "views/widgets/bar_plot.h"
#include "views/widgets/controls.h"
#include "views/widgets/copying_table.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QScrollArea>
#include <QStackedWidget>

namespace circlet {
namespace {

QString roundedNumber(double value) {
    return QString::number(value, 'g', 6);
}

BarPlot::Series histogramSeries(const Statistics& statistics) {
    const auto edge = [start = statistics.histogramStart, width = statistics.binWidth](std::size_t bin) {
        return roundedNumber(start + width * static_cast<double>(bin));
    };
    BarPlot::Series series{.title = statistics.histogram.empty() ? QObject::tr("There are no finite values")
                                                                 : QObject::tr("How often each value occurs"),
                           .firstLabel = roundedNumber(statistics.range.minimum),
                           .lastLabel = roundedNumber(statistics.range.maximum),
                           .describeValue = [](double count) {
                               return displayText(formatCount(static_cast<std::int64_t>(count)));
                           }};
    series.describeBar = [edge, counts = statistics.histogram](std::size_t bin) {
        return QObject::tr("%1 from %2 up to %3")
            .arg(displayText(counted(counts[bin], "value")), edge(bin), edge(bin + 1));
    };
    for (const std::int64_t count : statistics.histogram) {
        series.bars.push_back(count > 0 ? ValueRange{0, static_cast<double>(count)} : ValueRange());
    }
    return series;
}

BarPlot::Series channelSeries(const Statistics& statistics, const TensorValues& values) {
    const int axis = values.channelAxis();
    BarPlot::Series series{.title = QObject::tr("The range of each channel along axis %1").arg(axis),
                           .bars = statistics.channels,
                           .firstLabel = "0",
                           .lastLabel =
                               QString::number(values.shape().empty() ? 0 : values.shape()[axis] - 1),
                           .describeValue = roundedNumber};
    series.describeBar = [ranges = statistics.channels,
                          step = statistics.channelsPerEntry](std::size_t entry) {
        const QString name =
            (step == 1 ? QObject::tr("Channel %1") : QObject::tr("Channels from %1")).arg(entry * step);
        const ValueRange& range = ranges[entry];
        return range.empty() ? QObject::tr("%1: no finite values").arg(name)
                             : QObject::tr("%1: %2 to %3")
                                   .arg(name, roundedNumber(range.minimum), roundedNumber(range.maximum));
    };
    return series;
}

} // namespace

TensorView::TensorView(QWidget* parent)
    : QWidget(parent), picker_(new SlicePicker), side_(new QScrollArea), grid_(new ValueGrid(this)),
      table_(new CopyingTable(tr("Values"))), heatMap_(new HeatMapView), histogram_(new BarPlot),
      channels_(new BarPlot), pages_(new QStackedWidget), statistics_(wrappedLabel()),
      failure_(wrappedLabel()) {
    table_->setObjectName("tensor-values");
    table_->setModel(grid_);
    histogram_->setObjectName("tensor-histogram");
    histogram_->setAccessibleName(tr("Histogram"));
    channels_->setObjectName("tensor-channels");
    channels_->setAccessibleName(tr("Ranges by channel"));
    statistics_->setObjectName("tensor-statistics");
    failure_->setObjectName("tensor-failure");
    theme::setRole(failure_, "error");
    QBoxLayout* layout = columnLayout(this);
    QBoxLayout* row = rowLayout(nullptr);
    layout->addLayout(row, 1);
    row->addWidget(pages_, 1);
    row->addWidget(side_);
    side_->setWidget(picker_);
    picker_->setAutoFillBackground(false);
    side_->viewport()->setAutoFillBackground(false);
    side_->setWidgetResizable(true);
    side_->setFrameShape(QFrame::NoFrame);
    side_->setFocusPolicy(Qt::NoFocus);
    side_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    side_->setFixedWidth(fontMetrics().horizontalAdvance('0') * 30);
    for (QWidget* page : std::initializer_list<QWidget*>{table_, heatMap_, histogram_, channels_}) {
        pages_->addWidget(page);
    }
    for (QLabel* label : {failure_, statistics_}) {
        label->setContentsMargins(theme::margin(), theme::spacing() / 2, theme::margin(),
                                  theme::spacing() / 2);
        layout->addWidget(label);
    }
    failure_->hide();
    connect(picker_, &SlicePicker::changed, this, &TensorView::showSlice);
    connect(grid_, &ValueGrid::typed, this, &TensorView::commit);
    connect(table_, &CopyingTable::pasted, this, &TensorView::paste);
    connect(table_, &CopyingTable::pasteRefused, this, &TensorView::showFailure);
    connect(heatMap_, &HeatMapView::picked, this, &TensorView::goToCell);
}

void TensorView::setValues(TensorValues values, bool dequantized, Setter setter) {
    values_ = std::move(values);
    dequantized_ = dequantized && values_.canDequantize();
    setter_ = std::move(setter);
    const bool isShort = !dequantized_ && (isInteger(values_.type()) && elementSize(values_.type()) <= 2);
    const QString widest = isShort ? "-32768"
                           : isComplex(values_.type()) || values_.type() == TensorType::STRING
                               ? QString(28, '0')
                               : "-0.000123456789";
    table_->horizontalHeader()->setDefaultSectionSize(fontMetrics().horizontalAdvance(widest) +
                                                      2 * theme::margin());
    failure_->hide();
    picker_->setShape(values_.shape());
    showSlice();
    statistics_->setText(tr("Reading the values…"));
    histogram_->setSeries({});
    channels_->setSeries({});
    statisticsJob_.start(
        tr("Reading the tensor"),
        [values = values_, real = dequantized_](const Progress& progress) {
            return computeStatistics(values, real, progress);
        },
        [this](const Statistics& statistics) { showStatistics(statistics); },
        [this](const QString& message) { statistics_->setText(message); });
}

void TensorView::setPage(Page page) {
    if (pages_->currentIndex() != static_cast<int>(page)) {
        pages_->setCurrentIndex(static_cast<int>(page));
        showSlice();
        emit pageChanged(page);
    }
}

void TensorView::showSlice() {
    const Slice slice = picker_->slice();
    const bool showsMap = pages_->currentWidget() == heatMap_;
    side_->setVisible(picker_->hasChoice() && (showsMap || pages_->currentWidget() == table_));
    grid_->setContent(
        {values_, slice, picker_->firstRow(), picker_->firstColumn(), dequantized_, setter_ != nullptr});
    heatMapJob_.cancel();
    if (!showsMap) {
        heatMap_->setMap({}, slice);
        return;
    }
    heatMapJob_.start(
        tr("Drawing the heat map"),
        [values = values_, slice, real = dequantized_](const Progress& progress) {
            return computeHeatMap(values, slice, real, HeatMapView::maxSide, progress);
        },
        [this, slice](HeatMap map) { heatMap_->setMap(std::move(map), slice); },
        [this](const QString& message) { showFailure(message); });
}

void TensorView::showStatistics(const Statistics& statistics) {
    const QString prefix = values_.type() == TensorType::STRING ? tr("Lengths: ")
                           : isComplex(values_.type())          ? tr("Real parts: ")
                                                                : "";
    statistics_->setText(prefix + displayText(joined(statisticsText(statistics), "  ·  ")));
    theme::setRole(statistics_, statistics.nans + statistics.infinities > 0 ? "warning" : "muted");
    histogram_->setSeries(histogramSeries(statistics));
    channels_->setSeries(channelSeries(statistics, values_));
}

void TensorView::showFailure(const QString& text) {
    failure_->setText(text);
    failure_->show();
}

void TensorView::commit(const QModelIndex& cell, const QString& text) {
    try {
        failure_->hide();
        const Setter setter = setter_; // The edit may replace it.
        setter(fmt::format("values[{}] {}", grid_->elementAt(cell), grid_->storedText(cell, text)));
    } catch (const Error& error) {
        showFailure(displayText(error.what()));
        const QPersistentModelIndex kept(cell);
        QMetaObject::invokeMethod(
            this, [this, kept, text] { retype(kept, text); }, Qt::QueuedConnection);
    }
}

void TensorView::paste(const std::vector<PastedCell>& cells) {
    try {
        failure_->hide();
        std::vector<std::string> members;
        members.reserve(cells.size());
        for (const auto& [cell, text] : cells) {
            members.push_back(fmt::format("{}: {}", grid_->elementAt(cell), grid_->storedText(cell, text)));
        }
        const Setter setter = setter_;
        setter("values {" + joined(members, ", ") + "}");
    } catch (const Error& error) {
        showFailure(tr("Nothing was pasted: %1").arg(displayText(error.what())));
    }
}

/// A value that was refused stays in its field, unless the person has gone elsewhere.
void TensorView::retype(const QModelIndex& cell, const QString& text) {
    if (cell.isValid() && cell == table_->currentIndex() && table_->hasFocus()) {
        table_->edit(cell);
        if (auto* field = qobject_cast<QLineEdit*>(table_->indexWidget(cell))) {
            field->setText(text);
        }
    }
}

void TensorView::goToCell(std::int64_t row, std::int64_t column) {
    setPage(Page::Values);
    table_->setCurrentIndex(grid_->index(static_cast<int>(row - picker_->firstRow()),
                                         static_cast<int>(column - picker_->firstColumn())));
    table_->setFocus();
}

} // namespace circlet
