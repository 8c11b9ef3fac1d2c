#include "app/gui/workbench.h"
#include "views/tensor/tensor_panel.h"

#include <QMenu>

namespace circlet {
namespace {

void installTensorViewer(Workbench& workbench) {
    auto* panel = workbench.addDocumentPanel<TensorPanel>(
        {"tensor", QObject::tr("Tensor"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+4")});
    const auto show = [&workbench, panel](bool scales) {
        panel->showScales(scales);
        workbench.showPanel("tensor");
    };
    QAction* view = workbench.addAction(
        {"view-tensor", QObject::tr("View &Values"), Menu::Model, {}, "tensor"}, [show] { show(false); });
    workbench.addAction({"view-scales", QObject::tr("View &Scales"), Menu::Model, {}, "chart"},
                        [show] { show(true); });
    QObject::connect(&workbench, &Workbench::contextMenuOpening, panel, [&workbench, view](QMenu* menu) {
        if (!workbench.document()->selection().empty()) {
            menu->addAction(view);
        }
    });
    QObject::connect(panel, &TensorPanel::exportRequested, &workbench,
                     [&workbench](const QString& name, const Workbench::Write& write) {
                         workbench.exportFile(QObject::tr("Export Tensor"), name,
                                              QObject::tr("NumPy array (*.npy)"), write);
                     });
}

const Feature tensorViewerFeature(Feature::TensorViewer, installTensorViewer);

} // namespace
} // namespace circlet
