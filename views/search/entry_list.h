#pragma once

#include "core/model/object.h"

#include <QFrame>
#include <QIcon>

#include <functional>

class QLabel;
class QTableView;

namespace circlet {

struct ListEntry {
    QIcon icon;
    QString title;
    /// Muted, after the title.
    QString detail;
    /// Muted, at the right edge.
    QString trailing;
    bool enabled = true;
};

ListEntry entryFor(const Model& model, const Object& object);

/// Rows that are made only when they are drawn, so that there may be any number of them.
struct Entries {
    int count = 0;
    std::function<ListEntry(int row)> at;
    /// Under the rows, or in their place.
    QString footer;
};

Entries entriesFor(const Model& model, std::vector<Object> objects, const QString& footer);

/// The results under a text field. It never takes the focus: the field passes its keys on.
class EntryList : public QFrame {
    Q_OBJECT

public:
    explicit EntryList(QWidget* parent = nullptr);

    /// Makes the first row current.
    void setEntries(Entries entries);
    const Entries& entries() const;
    /// -1 if there are no rows.
    int currentRow() const;
    void setCurrentRow(int row);
    /// Moves for the arrow and page keys, and says if it was one of those.
    bool handleKey(int key);
    int heightFor(int width) const;

signals:
    void clicked(int row);

private:
    class Rows;

    Rows* rows_;
    QTableView* view_;
    QLabel* footer_;
};

} // namespace circlet
