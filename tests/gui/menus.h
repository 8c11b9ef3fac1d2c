#pragma once

#include <QMenu>
#include <QTest>

namespace circlet::test {

/// With the keyboard, since the menus of Qt 6.8 ignore a click from a mouse that has not moved.
inline void pickEntry(QMenu* shown, QAction* entry) {
    shown->setActiveAction(entry);
    QTest::keyClick(shown, Qt::Key_Return);
}

} // namespace circlet::test
