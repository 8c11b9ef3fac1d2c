// The View menu's switches for the graph, which are remembered between runs.
#include "app/gui/workbench.h"
#include "views/canvas/preferences.h"

#include <QAction>
#include <QSettings>

namespace circlet {
namespace {

using Values = canvas::Preferences::Values;

struct GraphSwitch {
    /// The action's id, and the key under "graph/" in the settings.
    const char* id;
    QString text;
    const char* shortcut;
    bool& (*valueIn)(Values&);
    bool remembered = true;
};

std::vector<GraphSwitch> graphSwitches() {
    return {
        {"show-names", QObject::tr("&Names"), "Ctrl+U", [](Values& v) -> bool& { return v.show.names; }},
        {"show-shapes", QObject::tr("&Shapes"), "Ctrl+T", [](Values& v) -> bool& { return v.show.shapes; }},
        {"show-scales", QObject::tr("Sca&les"), "Ctrl+Shift+L",
         [](Values& v) -> bool& { return v.show.scales; }},
        {"show-constants", QObject::tr("&Constants"), "Ctrl+I",
         [](Values& v) -> bool& { return v.show.constants; }},
        {"show-options", QObject::tr("&Options"), "Ctrl+D",
         [](Values& v) -> bool& { return v.show.options; }},
        {"horizontal", QObject::tr("&Horizontal"), "Ctrl+K", [](Values& v) -> bool& { return v.horizontal; }},
        {"minimap", QObject::tr("&Minimap"), "", [](Values& v) -> bool& { return v.minimap; }},
        {"wheel-zooms", QObject::tr("&Wheel Zooms"), "Ctrl+M",
         [](Values& v) -> bool& { return v.wheelZooms; }},
        {"highlight-upstream", QObject::tr("Highlight &Upstream"), "Ctrl+[",
         [](Values& v) -> bool& { return v.upstream; }, false},
        {"highlight-downstream", QObject::tr("Highlight &Downstream"), "Ctrl+]",
         [](Values& v) -> bool& { return v.downstream; }, false},
    };
}

void installGraphSwitches(Workbench& workbench) {
    Values values;
    for (const GraphSwitch& each : graphSwitches()) {
        const QString key = QString("graph/") + each.id;
        bool& value = each.valueIn(values);
        value = QSettings().value(key, value).toBool();
        QAction* action =
            workbench.addAction({each.id, each.text, Menu::View, QKeySequence(each.shortcut)}, {});
        action->setCheckable(true);
        action->setChecked(value);
        QObject::connect(action, &QAction::toggled, action, [each, key](bool on) {
            Values changed = canvas::preferences();
            each.valueIn(changed) = on;
            canvas::Preferences::instance().set(changed);
            if (each.remembered) {
                QSettings().setValue(key, on);
            }
        });
    }
    canvas::Preferences::instance().set(values);
}

const Feature graphSwitchesFeature(Feature::Graph + 1, installGraphSwitches);

} // namespace
} // namespace circlet
