#include "app/gui/workbench.h"
#include "views/passes/passes_panel.h"

namespace circlet {
namespace {

const char* const passesPanelId = "passes";

void installPasses(Workbench& workbench) {
    auto* panel = new PassesPanel;
    workbench.addPanel(
        {passesPanelId, QObject::tr("Passes"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+9")}, panel);
    workbench.addAction({.id = "optimize", .text = QObject::tr("Op&timise…"), .icon = "passes"},
                        [&workbench] { workbench.showPanel(passesPanelId); });
    QObject::connect(panel, &PassesPanel::openRequested, &workbench, &Workbench::openModel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel,
                     [&workbench, panel] { panel->setGraph(workbench.graphView()); });
}

const Feature passesFeature(Feature::Passes, installPasses);

} // namespace
} // namespace circlet
