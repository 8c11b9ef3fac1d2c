#include "app/gui/document_pages.h"
#include "views/canvas/graph_view.h"
#include "views/quantize/quantize_panel.h"

namespace circlet {
namespace {

const char* const quantizePanelId = "quantize";

QWidget* makeQuantizePanel(Workbench& workbench, GraphView& graph) {
    auto* panel = new QuantizePanel(graph.document(), std::bind_front(&Workbench::askOpenPath, &workbench));
    QObject::connect(panel, &QuantizePanel::exportRequested, &workbench,
                     [&workbench](const QString& name, const Workbench::Write& write) {
                         workbench.exportFile(QObject::tr("Export ONE's Configuration"), name,
                                              QObject::tr("JSON (*.json)"), write);
                     });
    return panel;
}

void installQuantize(Workbench& workbench) {
    auto* pages = new DocumentPages(
        workbench, [&workbench](GraphView& graph) { return makeQuantizePanel(workbench, graph); });
    workbench.addPanel(
        {quantizePanelId, QObject::tr("Quantise"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+Shift+Q")},
        pages);
    workbench.addAction({.id = "quantize-model", .text = QObject::tr("&Quantise…"), .icon = "chart"},
                        [&workbench] { workbench.showPanel(quantizePanelId); });
}

const Feature quantizeFeature(Feature::Passes + 1, installQuantize);

} // namespace
} // namespace circlet
