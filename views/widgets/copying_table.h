#pragma once

#include <QTableView>

#include <vector>

namespace circlet {

struct PastedCell {
    QModelIndex cell;
    QString text;
};

/// A compact table of any length, in which Copy takes all the selected cells as tab-separated text. Where
/// cells can be edited, Paste lays such text over them, from the corner of the selection; one value fills the
/// selection.
class CopyingTable : public QTableView {
    Q_OBJECT

public:
    explicit CopyingTable(const QString& name, QWidget* parent = nullptr);

    using QTableView::sizeHintForColumn;

signals:
    /// At least one cell, and only ones that can be edited.
    void pasted(const std::vector<circlet::PastedCell>& cells);
    void pasteRefused(const QString& reason);

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    qint64 selectedCount() const;
    QString selectedText() const;
    void paste();
};

} // namespace circlet
