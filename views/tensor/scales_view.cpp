#include "views/tensor/scales_view.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/quantization_text.h"
#include "views/text.h"
#include "views/widgets/bar_plot.h"
#include "views/widgets/controls.h"
#include "views/widgets/copying_table.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>

#include <fmt/ranges.h>

#include <cmath>

namespace circlet {
namespace {

enum Column : std::uint8_t { ScaleColumn, ZeroPointColumn, RangeColumn, ColumnCount };

/// One zero point stands for all channels, and none for 0.
Grid gridOfChannel(const Quantization& quantization, std::size_t channel) {
    const std::vector<std::int64_t>& zeros = quantization.zeroPoint;
    return {quantization.scale[channel], channel < zeros.size() ? zeros[channel]
                                         : zeros.size() == 1    ? zeros[0]
                                                                : 0};
}

BarPlot::Series scaleSeries(const Shared<Quantization>& quantization) {
    BarPlot::Series series{.title = QObject::tr("The scale of each channel"),
                           .firstLabel = "0",
                           .lastLabel = QString::number(quantization->scale.size() - 1),
                           .describeValue = [](double scale) { return QString::number(scale, 'g', 3); }};
    series.describeBar = [quantization](std::size_t channel) {
        return displayText(
            fmt::format("Channel {}: scale {}", channel, formatNumber(quantization->scale[channel])));
    };
    for (const float scale : quantization->scale) {
        series.bars.push_back(std::isfinite(scale) ? ValueRange{std::min(scale, 0.0F), std::max(scale, 0.0F)}
                                                   : ValueRange());
    }
    return series;
}

/// What follows `set TENSOR.` to put these texts into their cells.
std::string assignmentFor(const Quantization& stored, const std::vector<PastedCell>& cells) {
    Quantization changed = stored;
    changed.zeroPoint.resize(stored.scale.size(), stored.zeroPoint.size() == 1 ? stored.zeroPoint[0] : 0);
    for (const auto& [cell, typed] : cells) {
        const std::string text = typed.toStdString();
        const auto channel = static_cast<std::size_t>(cell.row());
        const std::optional<float> scale = parseFloat(text);
        const std::optional<std::int64_t> zeroPoint = parseInteger(text);
        if (cell.column() == ScaleColumn && scale) {
            changed.scale[channel] = *scale;
        } else if (cell.column() == ZeroPointColumn && zeroPoint) {
            changed.zeroPoint[channel] = *zeroPoint;
        } else {
            fail("channel {}: {} is not a {}", channel, inQuotes(text),
                 cell.column() == ScaleColumn ? "number" : "whole number");
        }
    }
    const auto first = static_cast<std::size_t>(cells.front().cell.row());
    if (cells.size() == 1 && cells.front().cell.column() == ScaleColumn) {
        return fmt::format("scale[{}] {}", first, formatNumber(changed.scale[first]));
    }
    if (cells.size() == 1 && stored.zeroPoint.size() == stored.scale.size()) {
        return fmt::format("zero_point[{}] {}", first, changed.zeroPoint[first]);
    }
    return fmt::format("quantization {{scale: {}, zero_point: {}, quantized_dimension: {}{}}}", changed.scale,
                       changed.zeroPoint, changed.quantizedDimension,
                       changed.min.empty() && changed.max.empty()
                           ? ""
                           : fmt::format(", min: {}, max: {}", changed.min, changed.max));
}

} // namespace

class ScalesView::Channels : public QAbstractTableModel {
public:
    explicit Channels(ScalesView& view) : QAbstractTableModel(&view), view_(view) {}

    const Quantization& quantization() const { return *tensor_.quantization; }

    /// The table keeps its place if there are as many channels as before.
    void setTensor(const Tensor& tensor) {
        const bool sameCount = std::cmp_equal(tensor.quantization->scale.size(), rowCount({}));
        if (!sameCount) {
            beginResetModel();
        }
        tensor_ = tensor;
        hasRange_ = realRangeOf(tensor).has_value();
        if (sameCount) {
            emit dataChanged(index(0, 0), index(rowCount({}) - 1, ColumnCount - 1));
        } else {
            endResetModel();
        }
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() || !tensor_.quantization ? 0 : static_cast<int>(quantization().scale.size());
    }
    int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : ColumnCount; }

    QVariant data(const QModelIndex& cell, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return (Qt::AlignVCenter | Qt::AlignRight).toInt();
        }
        if (role == Qt::ForegroundRole && cell.column() == RangeColumn) {
            return theme::color(Color::MutedText);
        }
        return role == Qt::DisplayRole || role == Qt::EditRole ? displayText(textOf(cell)) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return (Qt::AlignVCenter | Qt::AlignRight).toInt();
        }
        if (role != Qt::DisplayRole) {
            return {};
        }
        return orientation == Qt::Vertical
                   ? QString::number(section)
                   : QStringList{ScalesView::tr("Scale"), ScalesView::tr("Zero point"),
                                 ScalesView::tr("Real range")}
                         .value(section);
    }

    Qt::ItemFlags flags(const QModelIndex& cell) const override {
        return QAbstractTableModel::flags(cell).setFlag(Qt::ItemIsEditable, cell.isValid() && view_.setter_ &&
                                                                                cell.column() != RangeColumn);
    }

    bool setData(const QModelIndex& cell, const QVariant& value, int role) override {
        const bool differs = role == Qt::EditRole && value != data(cell, role);
        if (differs) {
            view_.commit({{cell, value.toString()}});
        }
        return differs;
    }

private:
    std::string textOf(const QModelIndex& cell) const {
        const Grid grid = gridOfChannel(quantization(), static_cast<std::size_t>(cell.row()));
        if (cell.column() != RangeColumn) {
            return cell.column() == ScaleColumn ? formatNumber(grid.scale) : std::to_string(grid.zeroPoint);
        }
        return hasRange_ ? formatRange(realRangeOf(grid, tensor_.type)) : "";
    }

    ScalesView& view_;
    Tensor tensor_;
    bool hasRange_ = false;
};

ScalesView::ScalesView(QWidget* parent)
    : QWidget(parent), channels_(new Channels(*this)), table_(new CopyingTable(tr("Scales"))),
      plot_(new BarPlot), summary_(new ElidedLabel), keepsValues_(new QCheckBox(tr("Keep the real values"))),
      failure_(wrappedLabel()) {
    table_->setObjectName("tensor-scales");
    table_->setModel(channels_);
    const int digit = fontMetrics().horizontalAdvance('0');
    table_->setColumnWidth(ScaleColumn, 15 * digit);
    table_->setColumnWidth(ZeroPointColumn, 10 * digit);
    table_->horizontalHeader()->setStretchLastSection(true);
    table_->setMaximumWidth(52 * digit);
    plot_->setObjectName("tensor-scale-plot");
    plot_->setAccessibleName(tr("Scales by channel"));
    keepsValues_->setToolTip(
        tr("Quantise the constant anew with the changed numbers, instead of leaving its bytes"));
    failure_->setObjectName("scales-failure");
    const QMargins around(theme::margin(), theme::spacing() / 2, theme::margin(), theme::spacing() / 2);
    failure_->setContentsMargins(around);
    theme::setRole(failure_, "error");
    theme::setRole(summary_, "muted");

    QBoxLayout* top = rowLayout(nullptr);
    top->addWidget(table_, 3);
    top->addWidget(plot_, 2);
    QBoxLayout* bottom = rowLayout(nullptr, around, theme::spacing());
    bottom->addWidget(summary_, 1);
    bottom->addWidget(keepsValues_);
    QBoxLayout* column = columnLayout(this);
    column->addLayout(top, 1);
    column->addWidget(failure_);
    column->addLayout(bottom);

    connect(table_, &CopyingTable::pasted, this, &ScalesView::commit);
    connect(table_, &CopyingTable::pasteRefused, this, &ScalesView::showFailure);
    connect(plot_, &BarPlot::picked, this, [this](std::size_t channel) {
        table_->setCurrentIndex(channels_->index(static_cast<int>(channel), ScaleColumn));
    });
    connect(table_->selectionModel(), &QItemSelectionModel::currentRowChanged, this,
            [this](const QModelIndex& cell) { plot_->setCurrent(static_cast<std::size_t>(cell.row())); });
}

void ScalesView::setTensor(const Tensor& tensor, bool isConstant, Setter setter) {
    setter_ = std::move(setter);
    channels_->setTensor(tensor);
    plot_->setSeries(scaleSeries(tensor.quantization));
    plot_->setCurrent(static_cast<std::size_t>(table_->currentIndex().row()));
    summary_->setText(displayText(briefQuantization(tensor)));
    keepsValues_->setVisible(isConstant && setter_);
    failure_->hide();
}

void ScalesView::commit(const std::vector<PastedCell>& cells) {
    try {
        const Setter setter = setter_; // The edit may replace it.
        const bool keepsValues = !keepsValues_->isHidden() && keepsValues_->isChecked();
        setter(assignmentFor(channels_->quantization(), cells) + (keepsValues ? " keep-values" : ""));
    } catch (const Error& error) {
        showFailure(displayText(error.what()));
    }
}

void ScalesView::showFailure(const QString& text) {
    failure_->setText(text);
    failure_->show();
}

} // namespace circlet
