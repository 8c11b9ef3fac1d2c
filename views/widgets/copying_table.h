#pragma once

#include <QTableView>

namespace circlet {

/// A compact table of any length, in which Copy takes all the selected cells as tab-separated text.
class CopyingTable : public QTableView {
    Q_OBJECT

public:
    explicit CopyingTable(const QString& name, QWidget* parent = nullptr);

    using QTableView::sizeHintForColumn;

protected:
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString selectedText() const;
};

} // namespace circlet
