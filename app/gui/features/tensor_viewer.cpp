#include "app/gui/lazy_panel.h"
#include "views/tensor/tensor_panel.h"

#include <QMenu>

namespace circlet {
namespace {

void connectExport(Workbench& workbench, TensorPanel* panel) {
    QObject::connect(panel, &TensorPanel::exportRequested, &workbench,
                     [&workbench](const QString& name, const Workbench::Write& write) {
                         workbench.exportFile(QObject::tr("Export Tensor"), name,
                                              QObject::tr("NumPy array (*.npy)"), write);
                     });
}

void installTensorViewer(Workbench& workbench) {
    auto* lazy = addLazyPanel<TensorPanel>(
        workbench, {"tensor", QObject::tr("Tensor"), Qt::BottomDockWidgetArea, QKeySequence("Ctrl+4")},
        std::bind_front(connectExport, std::ref(workbench)));
    const auto show = [&workbench, lazy](bool scales) {
        lazy->panel().showScales(scales);
        workbench.showPanel("tensor");
    };
    QAction* view = workbench.addAction(
        {"view-tensor", QObject::tr("View &Values"), Menu::View, {}, "tensor"}, [show] { show(false); });
    workbench.addAction({"view-scales", QObject::tr("View &Scales"), Menu::View, {}, "chart"},
                        [show] { show(true); });
    QObject::connect(&workbench, &Workbench::contextMenuOpening, lazy, [&workbench, view](QMenu* menu) {
        if (!workbench.document()->selection().empty()) {
            menu->addAction(view);
        }
    });
}

const Feature tensorViewerFeature(Feature::TensorViewer, installTensorViewer);

} // namespace
} // namespace circlet
