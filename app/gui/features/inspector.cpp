#include "views/inspector/inspector.h"

#include "app/gui/workbench.h"
#include "views/document.h"

#include <QAction>

namespace circlet {
namespace {

void installInspector(Workbench& workbench) {
    auto* panel = workbench.addDocumentPanel<Inspector>(
        {"inspector", QObject::tr("Inspector"), Qt::RightDockWidgetArea, QKeySequence("Ctrl+2")});
    QObject::connect(panel, &Inspector::failed, &workbench, &Workbench::showError);
    QObject::connect(panel, &Inspector::actionRequested, &workbench, &Workbench::trigger);
    const auto showModel = [&workbench] {
        workbench.document()->clearSelection();
        workbench.showPanel("inspector");
    };
    workbench.addAction({"properties", QObject::tr("&Properties"), Menu::Model, {}, "info"}, showModel)
        ->setShortcuts({QKeySequence("Ctrl+Return"), QKeySequence("Ctrl+Enter")});
    const auto rename = [&workbench, panel] {
        workbench.showPanel("inspector");
        panel->editName();
    };
    workbench.addAction({"rename", QObject::tr("Re&name"), Menu::Edit, QKeySequence("F2"), "edit"}, rename);
}

const Feature inspectorFeature(Feature::Inspector, installInspector);

} // namespace
} // namespace circlet
