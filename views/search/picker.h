#pragma once

#include "views/search/entry_list.h"

#include <QPointer>

class QLineEdit;

namespace circlet {

/// A field with a list under it, laid over the top of a window: type, then choose. It goes away by itself.
class Picker : public QFrame {
    Q_OBJECT

public:
    struct Choices {
        Entries entries;
        /// Called after the picker has closed and the focus is back where it was.
        std::function<void(int row)> choose;
    };
    /// An `Error` that it throws is shown in place of the list.
    using Source = std::function<Choices(const QString& typed)>;

    static Picker* open(QWidget* inWindow, const QString& prompt, Source source);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    Picker(QWidget* window, const QString& prompt, Source source);
    void refill();
    void choose(int row);
    void dismiss();

    Source source_;
    std::function<void(int row)> choose_;
    QPointer<QWidget> focusBefore_;
    QLineEdit* field_;
    EntryList* list_;
};

} // namespace circlet
