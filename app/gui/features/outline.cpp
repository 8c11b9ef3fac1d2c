#include "views/outline/outline.h"

#include "app/gui/workbench.h"
#include "views/document.h"

namespace circlet {
namespace {

void installOutline(Workbench& workbench) {
    auto* panel = new Outline;
    workbench.addPanel({"outline", QObject::tr("Outline"), Qt::LeftDockWidgetArea, QKeySequence("Ctrl+1")},
                       panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &Outline::setDocument);
}

const Feature outlineFeature(Feature::Outline, installOutline);

} // namespace
} // namespace circlet
