#include "app/gui/tool_bar.h"

#include "app/gui/workbench.h"
#include "views/document.h"
#include "views/search/search_box.h"
#include "views/target_box.h"
#include "views/text.h"

#include <QAction>
#include <QLabel>
#include <QMainWindow>
#include <QToolBar>
#include <QToolButton>

namespace circlet {
namespace {

void addToolButton(QToolBar& bar, QAction* action, Qt::ToolButtonStyle style = Qt::ToolButtonIconOnly) {
    bar.addAction(action);
    auto* button = qobject_cast<QToolButton*>(bar.widgetForAction(action));
    button->setToolButtonStyle(style);
    button->setFocusPolicy(Qt::TabFocus);
    button->setMinimumSize(28, 28);
    button->setAccessibleName(action->iconText());
    const QString keys = action->shortcut().toString(QKeySequence::NativeText);
    action->setToolTip(keys.isEmpty() ? action->iconText()
                                      : QString("%1 (%2)").arg(action->iconText(), keys));
}

void addToolBarStretch(QToolBar& bar) {
    auto* stretch = new QWidget;
    stretch->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar.addWidget(stretch);
}

} // namespace

QToolBar* makeToolBar(Workbench& workbench, const QList<QAction*>& buttons) {
    auto* bar = new QToolBar(QObject::tr("Toolbar"), workbench.window());
    bar->setObjectName("toolbar");
    bar->setMovable(false);
    bar->setIconSize({16, 16});
    addToolButton(*bar, workbench.action("open"));
    addToolButton(*bar, workbench.action("save"));
    bar->addSeparator();
    addToolButton(*bar, workbench.action("undo"));
    addToolButton(*bar, workbench.action("redo"));
    addToolBarStretch(*bar);
    auto* search = new SearchBox;
    bar->addWidget(search);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, search, &SearchBox::setDocument);
    QObject::connect(search, &SearchBox::left, bar,
                     [&workbench] { workbench.window()->centralWidget()->setFocus(); });
    QObject::connect(search, &SearchBox::problemFound, bar,
                     [&workbench] { workbench.offerPanel("problems"); });
    addToolBarStretch(*bar);

    auto* target = new TargetBox;
    auto* label = new QLabel(QObject::tr("&Target  "));
    theme::setRole(label, "muted");
    label->setBuddy(target);
    bar->addWidget(label);
    bar->addWidget(target);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, target, &TargetBox::setDocument);
    QObject::connect(target, &TargetBox::profileWanted, bar,
                     [&workbench] { workbench.trigger("load-profile"); });
    QObject::connect(target, &TargetBox::failed, &workbench, &Workbench::showError);
    bar->addSeparator();
    for (QAction* action : buttons) {
        addToolButton(*bar, action, Qt::ToolButtonTextBesideIcon);
    }
    return bar;
}

} // namespace circlet
