#include "views/outline/outline.h"

#include "app/gui/workbench.h"
#include "views/document.h"

namespace circlet {
namespace {

void installOutline(Workbench& workbench) {
    auto* panel = new Outline;
    workbench.addPanel({"outline", QObject::tr("Outline"), Qt::LeftDockWidgetArea, QKeySequence("Ctrl+1")},
                       panel);
    panel->addAction(workbench.action("delete"));
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel,
                     [&workbench, panel] { panel->setGraphView(workbench.graphView()); });
}

const Feature outlineFeature(Feature::Outline, installOutline);

} // namespace
} // namespace circlet
