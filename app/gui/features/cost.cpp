#include "app/gui/workbench.h"
#include "views/cost/cost_panel.h"

namespace circlet {
namespace {

void installCost(Workbench& workbench) {
    auto* panel = new CostPanel;
    workbench.addPanel({"cost", QObject::tr("Cost"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+6")},
                       panel);
    workbench.addAction({"color-by-cost", QObject::tr("Colour by Multiply-Adds"), Menu::View, {}, "chart"},
                        [panel] { panel->colorBy(0); });
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel,
                     [&workbench, panel](Document* document) {
                         panel->setGraphView(workbench.graphView());
                         panel->setDocument(document);
                     });
}

const Feature costFeature(Feature::Cost, installCost);

} // namespace
} // namespace circlet
