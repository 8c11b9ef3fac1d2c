#include "views/widgets/row_list.h"

#include "views/text.h"

#include <QAction>
#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QScopedValueRollback>

#include <numeric>

namespace circlet {

class RowList::Rows : public QAbstractTableModel {
public:
    Rows(std::vector<Column> columns, QObject* parent)
        : QAbstractTableModel(parent), columns_(std::move(columns)) {}

    void reset(int count, CellFunction cellAt) {
        beginResetModel();
        cellAt_ = std::move(cellAt);
        order_.resize(static_cast<std::size_t>(count));
        arrange();
        endResetModel();
    }

    int rowAt(const QModelIndex& place) const { return order_[static_cast<std::size_t>(place.row())]; }
    QModelIndex placeOf(int row) const {
        return index(static_cast<int>(std::ranges::find(order_, row) - order_.begin()), 0);
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(order_.size());
    }
    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(columns_.size());
    }

    QVariant data(const QModelIndex& place, int role) const override {
        switch (role) {
        case Qt::DisplayRole: return cellAt_(rowAt(place), place.column()).text;
        case Qt::ToolTipRole: return plainToolTip(cellAt_(rowAt(place), place.column()).text);
        case Qt::ForegroundRole: return theme::color(cellAt_(rowAt(place), place.column()).color);
        case Qt::TextAlignmentRole: return alignmentOf(place.column());
        default: return {};
        }
    }

    QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::TextAlignmentRole)) {
            return {};
        }
        return role == Qt::DisplayRole ? columns_[static_cast<std::size_t>(column)].title
                                       : alignmentOf(column);
    }

    void sort(int column, Qt::SortOrder direction) override {
        sortColumn_ = column;
        direction_ = direction;
        reset(static_cast<int>(order_.size()), CellFunction(cellAt_));
    }

private:
    QVariant alignmentOf(int column) const {
        return int(Qt::AlignVCenter |
                   (columns_[static_cast<std::size_t>(column)].isNumeric ? Qt::AlignRight : Qt::AlignLeft));
    }

    /// Empty cells come last in both directions.
    void arrange() {
        std::iota(order_.begin(), order_.end(), 0);
        if (sortColumn_ < 0) {
            return;
        }
        std::vector<Cell> cells(order_.size());
        std::ranges::transform(order_, cells.begin(), [this](int row) { return cellAt_(row, sortColumn_); });
        const auto key = [&](int row) {
            const Cell& cell = cells[static_cast<std::size_t>(row)];
            return std::tie(cell.number, cell.text);
        };
        const auto empty =
            std::ranges::stable_partition(order_, [&](int row) { return !std::get<1>(key(row)).isEmpty(); });
        std::stable_sort(order_.begin(), empty.begin(), [&](int a, int b) {
            return direction_ == Qt::AscendingOrder ? key(a) < key(b) : key(b) < key(a);
        });
    }

    std::vector<Column> columns_;
    CellFunction cellAt_;
    std::vector<int> order_;
    int sortColumn_ = -1;
    Qt::SortOrder direction_ = Qt::AscendingOrder;
};

RowList::RowList(const QString& accessibleName, const std::vector<Column>& columns, QWidget* parent)
    : QTreeView(parent), rows_(new Rows(columns, this)) {
    setAccessibleName(accessibleName);
    setModel(rows_);
    setRootIsDecorated(false);
    setUniformRowHeights(true);
    setAllColumnsShowFocus(true);
    header()->setStretchLastSection(false);
    header()->setMinimumSectionSize(fontMetrics().horizontalAdvance('0') * 6);
    header()->setSortIndicatorClearable(true);
    header()->setSortIndicator(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    for (int index = 0; const Column& column : columns) {
        const int digit = fontMetrics().horizontalAdvance('0');
        header()->resizeSection(index, std::max(digit * (column.width + 2),
                                                fontMetrics().horizontalAdvance(column.title) + 3 * digit));
        header()->setSectionResizeMode(index++,
                                       column.width > 0 ? QHeaderView::Interactive : QHeaderView::Stretch);
    }
    setContextMenuPolicy(Qt::ActionsContextMenu);
    addAction(tr("Copy"), QKeySequence::Copy, this, &RowList::copyRow)
        ->setShortcutContext(Qt::WidgetShortcut);
    connect(this, &QTreeView::clicked, this,
            [this](const QModelIndex& place) { emit rowChosen(rows_->rowAt(place)); });
    connect(this, &QTreeView::activated, this,
            [this](const QModelIndex& place) { emit rowOpened(rows_->rowAt(place)); });
}

void RowList::setRows(int count, CellFunction cellAt) {
    rows_->reset(count, std::move(cellAt));
}

void RowList::setCurrentRow(int row) {
    const QScopedValueRollback quiet(isQuiet_, true);
    setCurrentIndex(rows_->placeOf(row));
    scrollTo(currentIndex());
}

void RowList::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
    QTreeView::currentChanged(current, previous);
    // Getting the focus makes the first row current without selecting it, and that is no choice.
    if (!isQuiet_ && current.isValid() && previous.isValid() && current.row() != previous.row()) {
        emit rowChosen(rows_->rowAt(current));
    }
}

void RowList::copyRow() const {
    QStringList cells;
    for (int column = 0; currentIndex().isValid() && column < header()->count(); ++column) {
        cells << currentIndex().siblingAtColumn(column).data().toString();
    }
    QGuiApplication::clipboard()->setText(cells.join('\t'));
}

} // namespace circlet
