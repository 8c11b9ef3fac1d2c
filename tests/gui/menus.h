#pragma once

#include "tests/gui/window_fixture.h"

#include <QMenu>
#include <QPushButton>
#include <QTest>

namespace circlet::test {

/// With the keyboard, since the menus of Qt 6.8 ignore a click from a mouse that has not moved.
inline void pickEntry(const WindowFixture& window, QMenu* menu, const QString& beginning) {
    if (!menu->isVisible()) {
        menu->popup({0, 0});
    }
    const auto entries = menu->actions();
    const auto entry = std::ranges::find_if(
        entries, [&](const QAction* each) { return each->text().startsWith(beginning); });
    if (entry == entries.end()) {
        fail("the menu has no {}", beginning.toStdString());
    }
    menu->setActiveAction(*entry);
    QTest::keyClick(menu, Qt::Key_Return);
    window.settle();
}

/// The menu of the panel's button that has this text.
inline QMenu* menuOf(const QWidget* panel, const QString& button) {
    const auto buttons = panel->findChildren<QPushButton*>();
    return (*std::ranges::find(buttons, button, &QPushButton::text))->menu();
}

} // namespace circlet::test
