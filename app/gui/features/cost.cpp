#include "app/gui/lazy_panel.h"
#include "views/cost/cost_panel.h"

namespace circlet {
namespace {

void installCost(Workbench& workbench) {
    addLazyPanel<CostPanel>(workbench,
                            {"cost", QObject::tr("Cost"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+6")});
}

const Feature costFeature(Feature::Cost, installCost);

} // namespace
} // namespace circlet
