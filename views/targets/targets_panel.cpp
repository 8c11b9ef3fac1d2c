#include "views/targets/targets_panel.h"

#include "core/base/atomic_file.h"
#include "core/reports/target_table.h"
#include "core/targets/record.h"
#include "views/empty_state.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/copying_table.h"
#include "views/widgets/elided_label.h"

#include <QBoxLayout>
#include <QHeaderView>
#include <QScrollBar>
#include <QToolButton>

#include <algorithm>

namespace circlet {

/// Laid out as `TargetTable::texts` is, without the headings.
class TargetRows : public QAbstractTableModel {
public:
    static constexpr int firstTarget = 2;
    using QAbstractTableModel::QAbstractTableModel;

    const std::shared_ptr<const TargetTable>& table() const { return table_; }
    void setTable(std::shared_ptr<const TargetTable> table) {
        beginResetModel();
        table_ = std::move(table);
        texts_ = table_ ? table_->texts() : decltype(texts_)();
        endResetModel();
    }

    // Each is null where the index has none.
    const TargetTable::Row* rowAt(const QModelIndex& index) const {
        return index.row() > 0 ? &table_->rows()[index.row() - 1] : nullptr;
    }
    const TargetTable::Column* columnAt(int column) const {
        return column >= firstTarget ? &table_->columns()[column - firstTarget] : nullptr;
    }
    const TargetTable::Cell* cellAt(const QModelIndex& index) const {
        return index.row() > 0 && index.column() >= firstTarget
                   ? &rowAt(index)->cells[index.column() - firstTarget]
                   : nullptr;
    }
    QString reasonAt(const QModelIndex& index) const {
        if (const TargetTable::Cell* cell = cellAt(index)) {
            return displayText(cell->reason);
        }
        const TargetTable::Column* column = columnAt(index.column());
        return column != nullptr ? displayText(column->status) : QString();
    }

    int rowCount(const QModelIndex& parent = {}) const override {
        return table_ && !parent.isValid() ? static_cast<int>(texts_.size()) - 1 : 0;
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return table_ && !parent.isValid() ? static_cast<int>(texts_.front().size()) : 0;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        switch (role) {
        case Qt::DisplayRole:
        case Qt::EditRole: return QString::fromStdString(texts_[index.row() + 1][index.column()]);
        case Qt::ToolTipRole: return reasonAt(index).isEmpty() ? QVariant() : plainToolTip(reasonAt(index));
        case Qt::FontRole: return index.row() == 0 ? theme::font(Font::Strong) : QVariant();
        case Qt::DecorationRole: return index.column() >= firstTarget ? toneIcon(toneAt(index)) : QVariant();
        default: return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
            return {};
        }
        if (role == Qt::ToolTipRole && section >= firstTarget) {
            return plainToolTip(displayText(recordOf(columnAt(section)->target).description));
        }
        return role == Qt::DisplayRole ? displayText(texts_.front()[section]) : QVariant();
    }

private:
    Tone toneAt(const QModelIndex& index) const {
        const TargetTable::Cell* cell = cellAt(index);
        const ProblemCounts& counts = columnAt(index.column())->counts;
        if (cell != nullptr ? !cell->refused.empty() : counts.errors > 0) {
            return Tone::Error;
        }
        return (cell != nullptr ? !cell->warned.empty() : counts.warnings > 0) ? Tone::Warning
                                                                               : Tone::Success;
    }

    std::shared_ptr<const TargetTable> table_;
    std::vector<std::vector<std::string>> texts_;
};

TargetsPanel::TargetsPanel()
    : rows_(new TargetRows(this)), view_(new CopyingTable(tr("Operators against targets"))),
      state_(new EmptyState(view_, "table")), reason_(new ElidedLabel) {
    view_->setObjectName("target-table");
    view_->setModel(rows_);
    view_->setShowGrid(false);
    view_->verticalHeader()->hide();
    view_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(makeBar());
    layout->addWidget(state_, 1);
    setFocusProxy(view_);
    connect(view_->selectionModel(), &QItemSelectionModel::currentChanged, this, &TargetsPanel::explain);
    connect(view_, &QAbstractItemView::clicked, this, &TargetsPanel::select);
    connect(view_, &QAbstractItemView::activated, this, [this](const QModelIndex& index) {
        select(index);
        if (const TargetTable::Column* column = rows_->columnAt(index.column())) {
            document()->setTarget(column->target);
        }
    });
    TargetsPanel::forget();
}

QWidget* TargetsPanel::makeBar() {
    reason_->setObjectName("target-reason");
    theme::setRole(reason_, "muted");
    QToolButton* save = iconButton("export", tr("Export Targets as CSV"));
    connect(save, &QToolButton::clicked, this, [this] {
        if (const auto table = rows_->table()) {
            emit exportRequested("targets.csv",
                                 [table](const std::string& path) { writeFile(path, table->csv()); });
        }
    });
    return controlBar(theme::spacing() / 2, {reason_, save}, reason_);
}

void TargetsPanel::forget() {
    tableJob_.cancel();
    rows_->setTable(nullptr);
    explain({});
    state_->showContent();
    if (document() == nullptr) {
        state_->showMessage(tr("No model is open"), tr("Open one to see which targets take its operators."));
    }
}

void TargetsPanel::attach(Document& document, QObject* context) {
    // A profile that was just loaded needs a column.
    connect(&document, &Document::targetChanged, context, [this] {
        if (!rows_->table() || std::ranges::count(rows_->table()->columns(), this->document()->target(),
                                                  &TargetTable::Column::target) == 0) {
            invalidate();
        }
    });
}

void TargetsPanel::refresh() {
    tableJob_.start(
        tr("Asking each target"),
        [model = document()->model(), targets = realTargets()](const Progress& progress) {
            return std::make_shared<TargetTable>(model, targets, progress);
        },
        [this](std::shared_ptr<TargetTable> table) { showTable(std::move(table)); });
}

void TargetsPanel::showTable(std::shared_ptr<const TargetTable> table) {
    const int scrolled = view_->verticalScrollBar()->value();
    rows_->setTable(std::move(table));
    view_->resizeColumnsToContents();
    for (int column = 0; column < rows_->columnCount(); ++column) {
        view_->setColumnWidth(column, view_->columnWidth(column) + theme::margin());
    }
    view_->verticalScrollBar()->setValue(scrolled);
    explain({});
}

void TargetsPanel::explain(const QModelIndex& index) {
    const QString reason = rows_->reasonAt(index);
    const QString hint = tr("Click a cell to select its operators, and double-click to choose its target.");
    reason_->setText(!reason.isEmpty() ? reason : rows_->table() ? hint : QString());
}

void TargetsPanel::select(const QModelIndex& index) {
    const TargetTable::Row* row = rows_->rowAt(index);
    if (row == nullptr) {
        return;
    }
    const TargetTable::Cell* cell = rows_->cellAt(index);
    const bool isFine = cell == nullptr || (cell->refused.empty() && cell->warned.empty());
    document()->revealOperators(isFine                  ? row->operators
                                : cell->refused.empty() ? cell->warned
                                                        : cell->refused);
}

} // namespace circlet
