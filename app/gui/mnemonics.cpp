#include "app/gui/mnemonics.h"

#include <QMenu>
#include <QSet>

namespace circlet {
namespace {

/// -1 if every letter is taken.
qsizetype freeLetter(const QString& text, const QSet<QChar>& taken) {
    for (const bool startsOnly : {true, false}) {
        for (qsizetype at = 0; at < text.size(); ++at) {
            if (text[at].isLetter() && !taken.contains(text[at].toLower()) &&
                (!startsOnly || at == 0 || text[at - 1] == ' ')) {
                return at;
            }
        }
    }
    return -1;
}

} // namespace

void makeMnemonicsUnique(const QMenu& menu) {
    QSet<QChar> taken;
    QList<QAction*> repeats;
    for (QAction* action : menu.actions()) {
        if (action->menu() != nullptr) {
            makeMnemonicsUnique(*action->menu());
        }
        if (const QString marked = action->text().section('&', 1, 1); !marked.isEmpty()) {
            if (taken.contains(marked[0].toLower())) {
                repeats.push_back(action);
            }
            taken.insert(marked[0].toLower());
        }
    }
    for (QAction* action : std::as_const(repeats)) {
        QString text = action->text().remove('&');
        if (const qsizetype at = freeLetter(text, taken); at >= 0) {
            taken.insert(text[at].toLower());
            text.insert(at, '&');
        }
        action->setText(text);
    }
}

} // namespace circlet
