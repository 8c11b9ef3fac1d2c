#include "views/widgets/copying_table.h"

#include "views/theme.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QHeaderView>
#include <QKeyEvent>
#include <QToolTip>

namespace circlet {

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
        const bool edits = key->key() == Qt::Key_F2 && currentIndex().flags().testFlag(Qt::ItemIsEditable);
        if (edits || key->matches(QKeySequence::Copy) || key->matches(QKeySequence::SelectAll)) {
            event->accept();
            return true;
        }
    }
    return QTableView::event(event);
}

void CopyingTable::keyPressEvent(QKeyEvent* event) {
    constexpr qint64 mostCells = 1'000'000;
    if (!event->matches(QKeySequence::Copy)) {
        QTableView::keyPressEvent(event);
        return;
    }
    qint64 cells = 0;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        cells += qint64{range.width()} * range.height();
    }
    if (cells > mostCells) {
        QToolTip::showText(mapToGlobal(rect().center()),
                           tr("Over a million cells are selected: export them instead."), this);
    } else {
        QGuiApplication::clipboard()->setText(selectedText());
    }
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
