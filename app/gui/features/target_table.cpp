#include "app/gui/workbench.h"
#include "views/targets/targets_panel.h"

namespace circlet {
namespace {

void installTargetTable(Workbench& workbench) {
    auto* panel = new TargetsPanel;
    workbench.addPanel(
        {"targets", QObject::tr("Targets"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+Shift+T")}, panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &TargetsPanel::setDocument);
    QObject::connect(panel, &TargetsPanel::exportRequested, &workbench,
                     [&workbench](const QString& name, const Workbench::Write& write) {
                         workbench.exportFile(QObject::tr("Export Table"), name, QObject::tr("CSV (*.csv)"),
                                              write);
                     });
}

const Feature targetTableFeature(Feature::Tables + 2, installTargetTable);

} // namespace
} // namespace circlet
