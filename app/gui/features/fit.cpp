// The Memory and Partition panels.
#include "app/gui/lazy_panel.h"
#include "app/gui/surgery/edit_actions.h"
#include "core/base/text.h"
#include "views/memory/memory_panel.h"
#include "views/partition/partition_panel.h"
#include "views/text.h"

#include <QFileInfo>
#include <QMenu>

namespace circlet {
namespace {

void writeParts(Workbench& workbench, const QString& line, bool asPackage) {
    Document& document = *workbench.document();
    const QString stem = QFileInfo(document.title()).completeBaseName();
    const QString path =
        asPackage ? workbench.askSavePath(
                        QObject::tr("Write One nnpackage"), stem + ".zip",
                        QObject::tr("nnpackage zip (*.zip *.nnpkg);;nnpackage folder (*.nnpackage)"))
                  : workbench.askSavePath(QObject::tr("Name a Folder for the Parts"), stem + ".parts",
                                          QObject::tr("Folder (*)"));
    if (!path.isEmpty()) {
        surgery::runEdit(workbench, document,
                         fmt::format("{} {} force", line.toStdString(), inQuotes(toPath(path))));
    }
}

void connectPartition(Workbench& workbench, PartitionPanel* panel) {
    QObject::connect(panel, &PartitionPanel::profileWanted, &workbench,
                     [&workbench] { workbench.trigger("load-profile"); });
    QObject::connect(panel, &PartitionPanel::partFileWanted, &workbench, [&workbench, panel] {
        const QString path =
            workbench.askOpenPath(QObject::tr("Split by a .part File"),
                                  QObject::tr("ONE's partition file (*.part);;All files (*)"));
        if (!path.isEmpty()) {
            panel->setPartFile(path);
        }
    });
    QObject::connect(
        panel, &PartitionPanel::writeWanted, &workbench,
        [&workbench](const QString& line, bool asPackage) { writeParts(workbench, line, asPackage); });
}

void installFit(Workbench& workbench) {
    addLazyPanel<MemoryPanel>(workbench, {"memory", QObject::tr("Memory")});
    auto* partition = addLazyPanel<PartitionPanel>(workbench, {"partition", QObject::tr("Partition")},
                                                   std::bind_front(connectPartition, std::ref(workbench)));
    QObject::connect(&workbench, &Workbench::contextMenuOpening, partition, [partition](QMenu* menu) {
        menu->addSeparator();
        if (PartitionPanel* panel = partition->made()) {
            panel->addMoves(*menu);
        }
    });
    workbench.addAction({.id = "plan-memory", .text = QObject::tr("Plan Memory"), .icon = "chart"},
                        [&workbench] { workbench.showPanel("memory"); });
    workbench.addAction({.id = "split-model", .text = QObject::tr("Split for a Device"), .icon = "cut"},
                        [&workbench] { workbench.showPanel("partition"); });
}

const Feature fitFeature(Feature::Passes + 3, installFit);

} // namespace
} // namespace circlet
