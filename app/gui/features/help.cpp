// The command palette, the list of shortcuts, and About.
#include "app/gui/workbench.h"
#include "core/base/version.h"
#include "views/search/picker.h"

#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>

#include <map>

namespace circlet {
namespace {

struct MenuCommand {
    QPointer<QAction> action;
    /// "View › Theme"
    QString menuPath;
};

void collectCommands(const QList<QAction*>& actions, const QString& path,
                     std::vector<MenuCommand>& commands) {
    for (QAction* action : actions) {
        if (action->isSeparator() || !action->isVisible()) {
            continue;
        }
        if (QMenu* menu = action->menu()) {
            // Some menus fill themselves only now.
            emit menu->aboutToShow();
            collectCommands(menu->actions(), (path.isEmpty() ? "" : path + " › ") + action->iconText(),
                            commands);
        } else {
            commands.push_back({action, path});
        }
    }
}

QString commandKeys(const QAction& action) {
    return action.shortcut().toString(QKeySequence::NativeText);
}

/// Lower is better; negative if some word is missing.
int commandRank(const MenuCommand& command, const QString& typed) {
    const QString title = command.action->iconText();
    const QString everything = QStringList{command.menuPath, title, commandKeys(*command.action)}.join(' ');
    for (const QString& word : typed.split(' ', Qt::SkipEmptyParts)) {
        if (!everything.contains(word, Qt::CaseInsensitive)) {
            return -1;
        }
    }
    const qsizetype at = title.indexOf(typed, 0, Qt::CaseInsensitive);
    return (command.action->isEnabled() ? 0 : 3) + (at == 0 ? 0 : at > 0 ? 1 : 2);
}

ListEntry commandEntry(const MenuCommand& command) {
    const QAction* action = command.action;
    if (action == nullptr) {
        return {.enabled = false};
    }
    const QIcon mark = action->isChecked() ? theme::icon("check") : QIcon();
    return {action->isCheckable() ? mark : action->icon(), action->iconText(),
            action->isEnabled() ? command.menuPath
                                : QObject::tr("%1 (not available now)").arg(command.menuPath),
            commandKeys(*action), action->isEnabled()};
}

Picker::Choices commandChoices(const std::vector<MenuCommand>& commands, const QString& typed) {
    std::multimap<int, MenuCommand> ranked;
    for (const MenuCommand& command : commands) {
        if (const int rank = command.action ? commandRank(command, typed.trimmed()) : -1; rank >= 0) {
            ranked.emplace(rank, command);
        }
    }
    std::vector<MenuCommand> found;
    for (const auto& [rank, command] : ranked) {
        found.push_back(command);
    }
    return {{static_cast<int>(found.size()), [found](int row) { return commandEntry(found[row]); },
             found.empty() ? QObject::tr("No command matches.") : QString()},
            [found](int row) { found[row].action->trigger(); }};
}

void openPalette(QMainWindow* window, bool onlyWithKeys) {
    std::vector<MenuCommand> commands;
    collectCommands(window->menuBar()->actions(), {}, commands);
    if (onlyWithKeys) {
        std::erase_if(commands,
                      [](const MenuCommand& command) { return command.action->shortcut().isEmpty(); });
    }
    Picker::open(window, onlyWithKeys ? QObject::tr("Find a shortcut") : QObject::tr("Run a command"),
                 [commands](const QString& typed) { return commandChoices(commands, typed); });
}

void installHelp(Workbench& workbench) {
    using Needs = ActionSpec::Needs;
    QMainWindow* window = workbench.window();
    workbench.addAction({"palette", QObject::tr("All &Commands…"), Menu::Help, QKeySequence("Ctrl+Shift+P"),
                         "list", Needs::Nothing},
                        [window] { openPalette(window, false); });
    workbench.addAction({"shortcuts",
                         QObject::tr("&Keyboard Shortcuts…"),
                         Menu::Help,
                         QKeySequence("F1"),
                         {},
                         Needs::Nothing},
                        [window] { openPalette(window, true); });
    workbench.addAction(
        {"about", QObject::tr("&About Circlet"), Menu::Help, {}, {}, Needs::Nothing}, [window] {
            QMessageBox::about(window, QObject::tr("About Circlet"),
                               QObject::tr("<h3>Circlet %1</h3><p>A workbench for Circle models.</p>"
                                           "<p>Built with Qt %2 and Graphviz.</p>")
                                   .arg(version(), qVersion()));
        });
}

const Feature helpFeature(Feature::Help, installHelp);

} // namespace
} // namespace circlet
