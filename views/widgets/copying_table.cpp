#include "views/widgets/copying_table.h"

#include "views/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QToolTip>

namespace circlet {
namespace {

constexpr qint64 mostCells = 1'000'000;

/// As spreadsheets copy them, with tabs, or as NumPy prints them. A comma parts cells only before a blank,
/// since many spreadsheets write one half as 0,5.
QList<QStringList> cellsOf(QString text) {
    static const QRegularExpression lineEnd(R"(\r\n?|\n|\],\s*\[)");
    static const QRegularExpression listGap(R"([\[\]\s]+|,(?=\s|$))");
    text.remove(QChar::ByteOrderMark);
    QList<QStringList> rows;
    for (const QString& line : text.trimmed().split(lineEnd)) {
        const bool hasTabs = line.contains('\t') || line.contains('"');
        rows.push_back(hasTabs ? line.split('\t') : line.split(listGap, Qt::SkipEmptyParts));
    }
    return rows;
}

} // namespace

CopyingTable::CopyingTable(const QString& name, QWidget* parent) : QTableView(parent) {
    setAccessibleName(name);
    setFrameShape(QFrame::NoFrame);
    setWordWrap(false);
    setTabKeyNavigation(false);
    verticalHeader()->setMinimumSectionSize(fontMetrics().height());
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + theme::spacing());
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    horizontalHeader()->setHighlightSections(false);
}

bool CopyingTable::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride) {
        const auto* key = static_cast<QKeyEvent*>(event);
        const bool edits = (key->key() == Qt::Key_F2 || key->matches(QKeySequence::Paste)) &&
                           currentIndex().flags().testFlag(Qt::ItemIsEditable);
        if (edits || key->matches(QKeySequence::Copy) || key->matches(QKeySequence::SelectAll)) {
            event->accept();
            return true;
        }
    }
    return QTableView::event(event);
}

void CopyingTable::keyPressEvent(QKeyEvent* event) {
    if (event->matches(QKeySequence::Paste)) {
        paste();
    } else if (!event->matches(QKeySequence::Copy)) {
        QTableView::keyPressEvent(event);
    } else if (selectedCount() > mostCells) {
        QToolTip::showText(mapToGlobal(rect().center()),
                           tr("Over a million cells are selected: export them instead."), this);
    } else {
        QGuiApplication::clipboard()->setText(selectedText());
    }
}

void CopyingTable::paste() {
    const QList<QStringList> rows = cellsOf(QGuiApplication::clipboard()->text());
    if (!selectionModel()->hasSelection() || rows.first().isEmpty()) {
        emit pasteRefused(tr("Select a cell, and copy the values to put there."));
        return;
    }
    std::vector<PastedCell> cells;
    const QModelIndex corner = selectionModel()->selection().first().topLeft();
    if (rows.size() == 1 && rows.first().size() == 1) {
        if (selectedCount() > mostCells) {
            emit pasteRefused(tr("Over a million cells are selected."));
            return;
        }
        for (const QModelIndex& cell : selectedIndexes()) {
            cells.push_back({cell, rows.first().first()});
        }
    } else {
        for (int row = 0; row < rows.size(); ++row) {
            for (int column = 0; column < rows[row].size(); ++column) {
                cells.push_back({model()->index(corner.row() + row, corner.column() + column),
                                 rows[row][column].trimmed()});
            }
        }
    }
    if (std::ranges::all_of(
            cells, [](const PastedCell& each) { return each.cell.flags().testFlag(Qt::ItemIsEditable); })) {
        emit pasted(cells);
    } else {
        emit pasteRefused(
            tr("Nothing was pasted: %1 by %2 values do not fit the cells that can be edited from here on.")
                .arg(rows.size())
                .arg(rows.first().size()));
    }
}

qint64 CopyingTable::selectedCount() const {
    qint64 cells = 0;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        cells += qint64{range.width()} * range.height();
    }
    return cells;
}

QString CopyingTable::selectedText() const {
    QModelIndexList cells = selectedIndexes();
    std::sort(cells.begin(), cells.end());
    QString text;
    for (qsizetype index = 0; index < cells.size(); ++index) {
        if (index > 0) {
            text += cells[index].row() == cells[index - 1].row() ? '\t' : '\n';
        }
        text += cells[index].data(Qt::EditRole).toString();
    }
    return text;
}

} // namespace circlet
