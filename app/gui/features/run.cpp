#include "app/gui/document_pages.h"
#include "core/data/tensor_files.h"
#include "views/canvas/graph_view.h"
#include "views/data/evaluate_panel.h"
#include "views/document.h"
#include "views/run/run_panel.h"
#include "views/text.h"

#include <QMenu>

namespace circlet {
namespace {

const char* const runPanelId = "run";
const char* const evaluatePanelId = "evaluate";

RunPanel* makeRunPanel(Workbench& workbench, GraphView& graph) {
    auto* panel = new RunPanel(graph, [&workbench](const QString& title, const QString& filter) {
        return workbench.askOpenPath(title, filter);
    });
    QObject::connect(panel, &RunPanel::noted, &workbench, &Workbench::showStatus);
    QObject::connect(panel, &RunPanel::valuesRequested, &workbench,
                     [&workbench] { workbench.trigger("view-tensor"); });
    return panel;
}

/// A selected tensor stands for the operator that computes it.
OpId operatorToRunTo(const Document& document) {
    const Object current = document.current();
    return current.op.valid() ? current.op : document.model().producer(current.tensor);
}

void runToSelection(const Document& document, RunPanel& panel) {
    if (!operatorToRunTo(document).valid()) {
        fail("Select the operator to run to.");
    }
    panel.run(operatorToRunTo(document));
}

void exportRun(Workbench& workbench, const RunPanel& panel) {
    const std::shared_ptr<const RunReport> report = panel.completeRun();
    if (!report) {
        fail("Run the whole model first.");
    }
    workbench.exportFile(
        QObject::tr("Export Inputs and Outputs"), "run.npz",
        QObject::tr("NumPy archive (*.npz);;Outputs as onert's HDF5 (*.h5);;"
                    "The only output, for NumPy (*.npy);;The only output, raw (*.bin)"),
        [report](const std::string& path) { writeRun(path, report->inputs, report->result->outputs); });
}

void installEvaluate(Workbench& workbench, DocumentPages* runPages) {
    auto* pages = new DocumentPages(workbench, [&workbench, runPages](GraphView& graph) {
        auto* panel =
            new EvaluatePanel(graph.document(), std::bind_front(&Workbench::askOpenPath, &workbench));
        QObject::connect(panel, &EvaluatePanel::sampleChosen, runPages,
                         [&workbench, runPages](std::size_t index, const HeldSample* held) {
                             workbench.showPanel(runPanelId);
                             static_cast<RunPanel*>(runPages->currentPage())->runSample(index, held);
                         });
        return panel;
    });
    workbench.addPanel({evaluatePanelId, QObject::tr("Evaluate")}, pages);
    workbench.addAction({.id = "evaluate", .text = QObject::tr("Evaluate on a Data Set")},
                        [&workbench, pages] {
                            workbench.showPanel(evaluatePanelId);
                            static_cast<EvaluatePanel*>(pages->currentPage())->evaluate();
                        });
}

void installRun(Workbench& workbench) {
    auto* pages = new DocumentPages(
        workbench, [&workbench](GraphView& graph) { return makeRunPanel(workbench, graph); });
    workbench.addPanel({runPanelId, QObject::tr("Run"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+7")},
                       pages);
    const auto add = [&workbench, pages](const ActionSpec& spec, const std::function<void(RunPanel&)>& act) {
        return workbench.addAction(spec, [&workbench, pages, act] {
            workbench.showPanel(runPanelId);
            act(*static_cast<RunPanel*>(pages->currentPage()));
        });
    };
    add({.id = "run",
         .text = QObject::tr("&Run"),
         .shortcut = QKeySequence("Ctrl+R"),
         .icon = "run",
         .inToolBar = true},
        [](RunPanel& panel) { panel.run(); });
    QAction* toHere = add(
        {.id = "run-to-here", .text = QObject::tr("Run to &Here"), .shortcut = QKeySequence("Ctrl+Shift+R")},
        [&workbench](RunPanel& panel) { runToSelection(*workbench.document(), panel); });
    add({.id = "first-nan", .text = QObject::tr("First &NaN or Infinity"), .menu = Menu::Go},
        &RunPanel::goToFirstNonFinite);
    add({.id = "export-run", .text = QObject::tr("Inputs and Outputs of the Run…"), .menu = Menu::Export},
        [&workbench](RunPanel& panel) { exportRun(workbench, panel); });
    installEvaluate(workbench, pages);
    QObject::connect(&workbench, &Workbench::contextMenuOpening, pages, [&workbench, toHere](QMenu* menu) {
        if (operatorToRunTo(*workbench.document()).valid()) {
            menu->addAction(toHere);
        }
    });
}

const Feature runFeature(Feature::Run, installRun);

} // namespace
} // namespace circlet
