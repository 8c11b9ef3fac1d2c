#include "views/tables/tables_panel.h"

#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "views/empty_state.h"
#include "views/text.h"
#include "views/widgets/controls.h"
#include "views/widgets/copying_table.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace circlet {

class ObjectRows : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    const std::shared_ptr<const ObjectTable>& table() const { return table_; }
    void setTable(std::shared_ptr<const ObjectTable> table) {
        beginResetModel();
        table_ = std::move(table);
        endResetModel();
    }

    int rowCount(const QModelIndex& parent = {}) const override {
        return table_ && !parent.isValid() ? static_cast<int>(table_->rowCount()) : 0;
    }
    int columnCount(const QModelIndex& parent = {}) const override {
        return table_ && !parent.isValid() ? static_cast<int>(table_->columns().size()) : 0;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (role == Qt::TextAlignmentRole) {
            return headerData(index.column(), Qt::Horizontal, role);
        }
        if (role != Qt::DisplayRole && role != Qt::EditRole && role != Qt::ToolTipRole) {
            return {};
        }
        const ObjectTable::Cell cell = table_->cell(index.row(), index.column());
        if (const auto* number = std::get_if<std::int64_t>(&cell)) {
            return role == Qt::EditRole ? QString::number(*number) : displayText(formatCount(*number));
        }
        const std::string& text = std::get<std::string>(cell);
        const QString shown = QString::fromStdString(role == Qt::EditRole ? text : elided(text, 400));
        return role == Qt::ToolTipRole ? plainToolTip(shown) : shown;
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) {
            return {};
        }
        const ObjectTable::Column& column = table_->columns()[section];
        if (role == Qt::TextAlignmentRole) {
            return (Qt::AlignVCenter | (column.isNumber ? Qt::AlignRight : Qt::AlignLeft)).toInt();
        }
        return role == Qt::DisplayRole ? displayText(column.title) : QVariant();
    }

private:
    std::shared_ptr<const ObjectTable> table_;
};

namespace {

class NamesByBothEnds : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = option->text.contains(' ') ? Qt::ElideRight : Qt::ElideMiddle;
    }
};

} // namespace

TablesPanel::TablesPanel()
    : rows_(new ObjectRows(this)), view_(new CopyingTable(tr("Operators or tensors"))),
      state_(new EmptyState(view_, "table")), kind_(new QComboBox), count_(plainLabel()) {
    view_->setObjectName("object-table");
    view_->setModel(rows_);
    view_->setShowGrid(false);
    view_->setSelectionBehavior(QAbstractItemView::SelectRows);
    view_->setItemDelegate(new NamesByBothEnds(view_));
    view_->verticalHeader()->hide();
    QHeaderView* header = view_->horizontalHeader();
    header->setSortIndicatorShown(true);
    header->setSortIndicator(0, Qt::AscendingOrder);
    header->setResizeContentsPrecision(200);
    QBoxLayout* layout = columnLayout(this);
    layout->addWidget(makeBar());
    layout->addWidget(state_, 1);
    setFocusProxy(view_);
    connect(header, &QHeaderView::sortIndicatorChanged, this, [this] {
        view_->scrollToTop();
        invalidate();
    });
    connect(kind_, &QComboBox::currentIndexChanged, this, [this, header] {
        header->setSortIndicator(0, Qt::AscendingOrder);
        view_->scrollToTop();
        invalidate();
    });
    connect(view_->selectionModel(), &QItemSelectionModel::selectionChanged, this,
            &TablesPanel::leadSelection);
    TablesPanel::forget();
}

QWidget* TablesPanel::makeBar() {
    kind_->setObjectName("table-kind");
    kind_->setAccessibleName(tr("Table"));
    kind_->addItems({tr("Operators"), tr("Tensors")});
    theme::setRole(count_, "muted");
    QToolButton* save = iconButton("export", tr("Export as CSV"));
    connect(save, &QToolButton::clicked, this, [this] {
        if (const auto table = rows_->table()) {
            emit exportRequested(kind_->currentIndex() == 0 ? "operators.csv" : "tensors.csv",
                                 [table](const std::string& path) { writeFile(path, table->csv()); });
        }
    });
    return controlBar(theme::spacing() / 2, {kind_, count_, save}, count_);
}

void TablesPanel::forget() {
    tableJob_.cancel();
    rows_->setTable(nullptr);
    count_->clear();
    state_->showContent();
    if (document() == nullptr) {
        state_->showMessage(tr("No model is open"), tr("Open one to list its operators and tensors."));
    }
}

void TablesPanel::attach(Document& document, QObject* context) {
    connect(&document, &Document::selectionChanged, context, [this] { followSelection(); });
}

void TablesPanel::showEvent(QShowEvent* event) {
    DocumentPanel::showEvent(event);
    followSelection();
}

void TablesPanel::refresh() {
    const QHeaderView* header = view_->horizontalHeader();
    const auto kind = static_cast<ObjectTable::Kind>(kind_->currentIndex());
    const int column = std::max(header->sortIndicatorSection(), 0);
    const bool descending = header->sortIndicatorOrder() == Qt::DescendingOrder;
    tableJob_.start(
        tr("Listing the model"),
        [model = document()->model(), kind, column, descending](const Progress& progress) {
            auto table = std::make_shared<ObjectTable>(model, kind, progress);
            table->sort(column, descending);
            return table;
        },
        [this](std::shared_ptr<ObjectTable> table) { showTable(std::move(table)); });
}

void TablesPanel::showTable(std::shared_ptr<const ObjectTable> table) {
    const bool isNew = !rows_->table() || rows_->table()->kind() != table->kind();
    const int scrolled = view_->verticalScrollBar()->value();
    count_->setText(
        displayText(counted(static_cast<std::int64_t>(table->rowCount()),
                            table->kind() == ObjectTable::Kind::Operators ? "operator" : "tensor")));
    rows_->setTable(std::move(table));
    followSelection();
    if (!isNew) {
        view_->verticalScrollBar()->setValue(scrolled);
        return;
    }
    fitColumns();
}

/// The names get the room that the others leave.
void TablesPanel::fitColumns() {
    constexpr int nameColumn = 2;
    constexpr int narrowestName = 140;
    constexpr int widestOther = 260;
    constexpr int sortArrow = 30;
    int room = view_->width() - view_->verticalScrollBar()->sizeHint().width();
    for (int column = 0; column < rows_->columnCount(); ++column) {
        const int heading = fontMetrics().horizontalAdvance(
            rows_->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString());
        const int cells = view_->sizeHintForColumn(column) + theme::spacing();
        view_->setColumnWidth(column, std::min(std::max(cells, heading + sortArrow), widestOther));
        room -= column == nameColumn ? 0 : view_->columnWidth(column);
    }
    view_->setColumnWidth(nameColumn, std::max(room, narrowestName));
}

void TablesPanel::followSelection() {
    if (linking_ || !rows_->table() || !isVisible()) {
        return;
    }
    const QScopedValueRollback linking(linking_, true);
    std::vector<int> rows;
    for (const Object& object : document()->selection()) {
        if (const auto row = rows_->table()->rowOf(object)) {
            rows.push_back(static_cast<int>(*row));
        }
    }
    if (!rows.empty()) {
        view_->selectionModel()->setCurrentIndex(rows_->index(rows.back(), 0), QItemSelectionModel::NoUpdate);
        view_->scrollTo(view_->currentIndex());
    }
    std::ranges::sort(rows);
    QItemSelection selection;
    for (std::size_t first = 0, last = 0; first < rows.size(); first = ++last) {
        while (last + 1 < rows.size() && rows[last + 1] == rows[last] + 1) {
            ++last;
        }
        selection.select(rows_->index(rows[first], 0), rows_->index(rows[last], rows_->columnCount() - 1));
    }
    view_->selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
}

void TablesPanel::leadSelection() {
    if (linking_ || !rows_->table()) {
        return;
    }
    const QScopedValueRollback linking(linking_, true);
    std::vector<Object> objects;
    for (const QItemSelectionRange& range : view_->selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row) {
            objects.push_back(rows_->table()->object(row));
        }
    }
    document()->reveal(std::move(objects));
}

} // namespace circlet
