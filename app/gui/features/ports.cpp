// The Inputs and Outputs editor, and joining another model to the outputs.
#include "app/gui/lazy_panel.h"
#include "app/gui/surgery/edit_actions.h"
#include "core/formats/model_file.h"
#include "views/ports/join_dialog.h"
#include "views/ports/ports_panel.h"
#include "views/text.h"

#include <QMainWindow>
#include <QMenu>

namespace circlet::surgery {
namespace {

const char* const panelId = "ports";

void askForWires(Workbench& workbench, Document& document, const Model& second, const QString& path) {
    auto* dialog = new ports::JoinDialog(document.model(), second, path, workbench.window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    // Its lists go by position, so they are void once the model changes.
    QObject::connect(&document, &Document::modelChanged, dialog, &QDialog::reject);
    QObject::connect(&document, &QObject::destroyed, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &document,
                     [&workbench, &document, dialog] { runEdit(workbench, document, dialog->line()); });
    dialog->open();
}

void joinModel(Workbench& workbench, Document& document, Job& job) {
    const QString path = workbench.askOpenPath(Text::tr("Model to Put Behind This One"),
                                               Text::tr("Models (*.circle *.tflite);;All files (*)"));
    if (path.isEmpty()) {
        return;
    }
    const auto load = [file = toPath(path)](const Progress& progress) {
        Model model = loadModel(file, {.progress = progress});
        if (model.subgraphCount() == 0) {
            fail("that model has no graph");
        }
        return model;
    };
    job.start(Text::tr("Opening the other model"), load,
              [&workbench, open = QPointer(&document), path](const Model& second) {
                  if (open && open->model().subgraphCount() > 0) {
                      askForWires(workbench, *open, second, path);
                  }
              });
}

void installPorts(Workbench& workbench) {
    auto* panel = addLazyPanel<ports::PortsPanel>(
        workbench,
        {panelId, Text::tr("Inputs and Outputs"), Qt::RightDockWidgetArea, QKeySequence("Ctrl+Shift+I")},
        [&workbench](ports::PortsPanel* made) {
            QObject::connect(made, &ports::PortsPanel::actionRequested, &workbench, &Workbench::trigger);
        });

    auto& actions = *new EditActions(workbench);
    actions.add(
        {.id = "edit-ports", .text = Text::tr("Edit Inputs and Outputs"), .icon = "input"}, always,
        [](Workbench& bench, Document&) { bench.showPanel(panelId); }, false);
    actions.add(
        {.id = "join", .text = Text::tr("&Join Another Model…"), .icon = "link"}, always,
        [job = new Job(&actions)](Workbench& bench, Document& document) { joinModel(bench, document, *job); },
        false);
    QObject::connect(&workbench, &Workbench::contextMenuOpening, panel, [&workbench](QMenu* menu) {
        const Document& document = *workbench.document();
        if (const TensorId id = document.current().tensor;
            document.model().isInput(id) || document.model().isOutput(id)) {
            menu->addAction(workbench.action("edit-ports"));
        }
    });
}

const Feature portsFeature(Feature::Inspector + 1, installPorts);

} // namespace
} // namespace circlet::surgery
