#include "app/gui/workbench.h"
#include "views/tables/tables_panel.h"

namespace circlet {
namespace {

void installTables(Workbench& workbench) {
    auto* panel = new TablesPanel;
    workbench.addPanel({"tables", QObject::tr("Tables"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+5")},
                       panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &TablesPanel::setDocument);
    QObject::connect(panel, &TablesPanel::exportRequested, &workbench,
                     [&workbench](const QString& name, const Workbench::Write& write) {
                         workbench.exportFile(QObject::tr("Export Table"), name, QObject::tr("CSV (*.csv)"),
                                              write);
                     });
}

const Feature tablesFeature(Feature::Tables, installTables);

} // namespace
} // namespace circlet
