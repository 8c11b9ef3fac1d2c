#include "app/gui/lazy_panel.h"
#include "views/document.h"
#include "views/history_panel.h"
#include "views/text.h"

#include <QAction>
#include <QFontMetrics>
#include <QUndoStack>

namespace circlet {
namespace {

void showUndoStep(QAction& action, const QString& verb, bool possible, const QString& step) {
    const QString shortStep = QFontMetrics(theme::font()).elidedText(step, Qt::ElideRight, 300);
    action.setEnabled(possible);
    action.setText(possible ? verb + ": " + withoutMnemonics(shortStep) : verb);
}

void installUndo(Workbench& workbench) {
    using Needs = ActionSpec::Needs;
    QAction* undo = workbench.addAction(
        {"undo", QObject::tr("&Undo"), Menu::Edit, QKeySequence("Ctrl+Z"), "undo", Needs::Nothing},
        [&workbench] { workbench.document()->undoStack()->undo(); });
    QAction* redo =
        workbench.addAction({"redo", QObject::tr("&Redo"), Menu::Edit, {}, "redo", Needs::Nothing},
                            [&workbench] { workbench.document()->undoStack()->redo(); });
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    QAction* follow =
        workbench.addAction({"shapes-follow", QObject::tr("Shapes &Follow Edits"), Menu::Edit}, {});
    follow->setCheckable(true);
    QObject::connect(follow, &QAction::triggered, follow,
                     [&workbench](bool on) { workbench.document()->setShapesFollow(on); });

    const auto update = [&workbench, undo, redo, follow] {
        static const QUndoStack none;
        const Document* document = workbench.document();
        const QUndoStack& stack = document == nullptr ? none : *document->undoStack();
        showUndoStep(*undo, QObject::tr("&Undo"), stack.canUndo(), stack.undoText());
        showUndoStep(*redo, QObject::tr("&Redo"), stack.canRedo(), stack.redoText());
        follow->setChecked(document == nullptr || document->shapesFollow());
    };
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, undo, update);
    QObject::connect(&workbench, &Workbench::documentOpened, undo, [undo, update](Document* document) {
        QObject::connect(document, &Document::stateChanged, undo, update);
    });
}

void installHistory(Workbench& workbench) {
    auto* panel =
        addLazyPanel<HistoryPanel>(workbench, {"history", QObject::tr("History"), Qt::BottomDockWidgetArea,
                                               QKeySequence("Ctrl+H"), true});
    QObject::connect(&workbench, &Workbench::documentOpened, panel, [&workbench, panel](Document* document) {
        QObject::connect(document, &Document::changed, panel,
                         [&workbench] { workbench.offerPanel("history"); });
    });
}

const Feature undoFeature(Feature::Undo, installUndo);
const Feature historyFeature(Feature::History, installHistory);

} // namespace
} // namespace circlet
