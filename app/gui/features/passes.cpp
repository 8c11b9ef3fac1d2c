#include "app/gui/lazy_panel.h"
#include "views/passes/passes_panel.h"

namespace circlet {
namespace {

const char* const passesPanelId = "passes";

void installPasses(Workbench& workbench) {
    auto* panel = new LazyPanel<PassesPanel>([&workbench](PassesPanel* made) {
        const auto follow = [&workbench, made] { made->setGraph(workbench.graphView()); };
        QObject::connect(made, &PassesPanel::openRequested, &workbench, &Workbench::openModel);
        QObject::connect(&workbench, &Workbench::currentDocumentChanged, made, follow);
        follow();
    });
    workbench.addPanel(
        {passesPanelId, QObject::tr("Passes"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+9")}, panel);
    workbench.addAction({.id = "optimize", .text = QObject::tr("Op&timise…"), .icon = "passes"},
                        [&workbench] { workbench.showPanel(passesPanelId); });
}

const Feature passesFeature(Feature::Passes, installPasses);

} // namespace
} // namespace circlet
