#include "app/gui/workbench.h"
#include "views/tables/tables_panel.h"

namespace circlet {
namespace {

void installTables(Workbench& workbench) {
    auto* panel = new TablesPanel;
    workbench.addPanel({"tables", QObject::tr("Tables"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+5")},
                       panel);
    QObject::connect(&workbench, &Workbench::currentDocumentChanged, panel, &TablesPanel::setDocument);
    QObject::connect(panel, &TablesPanel::noted, &workbench, &Workbench::showStatus);
    QObject::connect(panel, &TablesPanel::exportRequested, panel, [&workbench, panel](const QString& name) {
        const QString path =
            workbench.askSavePath(QObject::tr("Export Table"), name, QObject::tr("CSV (*.csv)"));
        if (!path.isEmpty()) {
            panel->exportTo(path);
        }
    });
}

const Feature tablesFeature(Feature::Tables, installTables);

} // namespace
} // namespace circlet
