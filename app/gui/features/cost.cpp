#include "app/gui/workbench.h"
#include "views/cost/cost_panel.h"

namespace circlet {
namespace {

void installCost(Workbench& workbench) {
    workbench.addDocumentPanel<CostPanel>(
        {"cost", QObject::tr("Cost"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+6")});
}

const Feature costFeature(Feature::Cost, installCost);

} // namespace
} // namespace circlet
