#include "app/gui/workbench.h"
#include "views/cost/cost_panel.h"

namespace circlet {
namespace {

void installCost(Workbench& workbench) {
    auto* panel = new CostPanel;
    workbench.addPanel({"cost", QObject::tr("Cost"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+6")},
                       panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &CostPanel::setDocument);
}

const Feature costFeature(Feature::Cost, installCost);

} // namespace
} // namespace circlet
