#include "app/gui/workbench.h"
#include "views/tables/tables_panel.h"

namespace circlet {
namespace {

void installTables(Workbench& workbench) {
    auto* panel = new TablesPanel([&workbench](const QString& name) {
        return workbench.askSavePath(QObject::tr("Export Table"), name, QObject::tr("CSV (*.csv)"));
    });
    workbench.addPanel({"tables", QObject::tr("Tables"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+5")},
                       panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &TablesPanel::setDocument);
    QObject::connect(panel, &TablesPanel::noted, &workbench, &Workbench::showStatus);
}

const Feature tablesFeature(Feature::Tables, installTables);

} // namespace
} // namespace circlet
