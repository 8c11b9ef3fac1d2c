#pragma once

#include <QList>

class QAction;
class QToolBar;

namespace circlet {

class Workbench;

/// Open, Save, Undo and Redo, the search box, the target, and the features' `buttons`.
QToolBar* makeToolBar(Workbench& workbench, const QList<QAction*>& buttons);

} // namespace circlet
