#include "app/gui/lazy_panel.h"
#include "views/tables/tables_panel.h"
#include "views/targets/targets_panel.h"

namespace circlet {
namespace {

template <class Panel>
void addTablePanel(Workbench& workbench, const PanelSpec& spec) {
    addLazyPanel<Panel>(workbench, spec, [&workbench](Panel* panel) {
        QObject::connect(panel, &Panel::exportRequested, &workbench,
                         [&workbench](const QString& name, const Workbench::Write& write) {
                             workbench.exportFile(QObject::tr("Export Table"), name,
                                                  QObject::tr("CSV (*.csv)"), write);
                         });
    });
}

void installTables(Workbench& workbench) {
    addTablePanel<TablesPanel>(
        workbench, {"tables", QObject::tr("Tables"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+5")});
    addTablePanel<TargetsPanel>(workbench, {"targets", QObject::tr("Targets"), Qt::BottomDockWidgetArea,
                                            QKeySequence("Ctrl+Shift+T")});
}

const Feature tablesFeature(Feature::Tables, installTables);

} // namespace
} // namespace circlet
