#pragma once

#include "views/theme.h"

#include <QTreeView>

#include <functional>
#include <optional>

namespace circlet {

/// A flat list with columns, whose cells are made when they are seen, so it takes any number of rows.
/// Rows are numbered as they were given, however the person sorts them.
class RowList : public QTreeView {
    Q_OBJECT

public:
    struct Column {
        QString title;
        /// In characters; 0 shares the room that is left.
        int width = 0;
        bool isNumeric = false;
    };
    struct Cell {
        /// Plain text.
        QString text;
        /// What it sorts by, if not by its text.
        std::optional<double> number;
        Color color = Color::Text;
    };
    using CellFunction = std::function<Cell(int row, int column)>;

    RowList(const QString& accessibleName, const std::vector<Column>& columns, QWidget* parent = nullptr);

    void setRows(int count, CellFunction cellAt);
    void clearRows() { setRows(0, {}); }
    /// Scrolls to it too, but emits no `rowChosen`.
    void setCurrentRow(int row);

signals:
    /// The person moved to it, or clicked it.
    void rowChosen(int row);
    /// By Enter or a double click.
    void rowOpened(int row);

protected:
    void currentChanged(const QModelIndex& current, const QModelIndex& previous) override;

private:
    class Rows;
    void copyRow() const;

    Rows* rows_;
    bool isQuiet_ = false;
};

} // namespace circlet
