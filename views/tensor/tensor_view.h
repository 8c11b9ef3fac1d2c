#pragma once

#include "core/analysis/statistics.h"
#include "views/job.h"

#include <QWidget>

class QLabel;
class QScrollArea;
class QStackedWidget;

namespace circlet {

class BarPlot;
class CopyingTable;
class HeatMapView;
struct PastedCell;
class SlicePicker;
class ValueGrid;

/// One tensor's values as a table, a heat map, a histogram or ranges by channel, over their statistics.
class TensorView : public QWidget {
    Q_OBJECT

public:
    enum class Page : std::uint8_t { Values, HeatMap, Histogram, Channels };
    /// Runs `set TENSOR.` followed by this text, or throws an `Error`.
    using Setter = std::function<void(const std::string& assignment)>;

    explicit TensorView(QWidget* parent = nullptr);

    /// Without a setter, the values cannot be edited.
    void setValues(TensorValues values, bool dequantized, Setter setter = {});
    const TensorValues& values() const { return values_; }
    void setPage(Page page);

signals:
    void pageChanged(circlet::TensorView::Page page);

private:
    void showSlice();
    void showFailure(const QString& text);
    void showStatistics(const Statistics& statistics);
    void commit(const QModelIndex& cell, const QString& text);
    void paste(const std::vector<PastedCell>& cells);
    void retype(const QModelIndex& cell, const QString& text);
    void goToCell(std::int64_t row, std::int64_t column);

    TensorValues values_;
    bool dequantized_ = false;
    Setter setter_;
    SlicePicker* picker_;
    QScrollArea* side_;
    ValueGrid* grid_;
    CopyingTable* table_;
    HeatMapView* heatMap_;
    BarPlot* histogram_;
    BarPlot* channels_;
    QStackedWidget* pages_;
    QLabel* statistics_;
    QLabel* failure_;
    Job statisticsJob_;
    Job heatMapJob_;
};

} // namespace circlet
