// How the workbench asks for files.
#include "app/gui/settings.h"
#include "app/gui/workbench.h"
#include "views/job.h"
#include "views/text.h"

#include <QFileDialog>
#include <QHeaderView>
#include <QMainWindow>
#include <QTreeView>

namespace circlet {
namespace {

QString askPath(QFileDialog& dialog, const QString& suggestedName = {}) {
    dialog.setDirectory(settings::lastFolder());
    dialog.selectFile(suggestedName);
    dialog.resize(820, 520);
    // Qt's own dialog, which serves where the desktop has none, cuts off sizes and dates.
    if (const auto* files = dialog.findChild<QTreeView*>()) {
        files->header()->setStretchLastSection(false);
        files->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
        files->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    }
    if (dialog.exec() != QDialog::Accepted || dialog.selectedFiles().isEmpty()) {
        return {};
    }
    QString path = dialog.selectedFiles().constFirst();
    settings::setLastFolder(QFileInfo(path).absolutePath());
    return path;
}

/// "circle" for "Circle (*.circle)"
QString suffixOf(const QString& filter) {
    return filter.section("*.", 1, 1).section(' ', 0, 0).section(')', 0, 0);
}

} // namespace

QString Workbench::askOpenPath(const QString& title, const QString& filter) {
    QFileDialog dialog(window(), title, {}, filter);
    dialog.setFileMode(QFileDialog::ExistingFile);
    return askPath(dialog);
}

QString Workbench::askSavePath(const QString& title, const QString& suggestedName, const QString& filter) {
    QFileDialog dialog(window(), title, {}, filter);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    for (const QString& one : dialog.nameFilters()) {
        if (suffixOf(one) == QFileInfo(suggestedName).suffix()) {
            dialog.selectNameFilter(one);
        }
    }
    dialog.setDefaultSuffix(suffixOf(dialog.selectedNameFilter()));
    QObject::connect(&dialog, &QFileDialog::filterSelected, &dialog,
                     [&dialog](const QString& chosen) { dialog.setDefaultSuffix(suffixOf(chosen)); });
    return askPath(dialog, suggestedName);
}

void Workbench::exportFile(const QString& title, const QString& suggestedName, const QString& filter,
                           const Write& write) {
    if (const QString path = askSavePath(title, suggestedName, filter); !path.isEmpty()) {
        auto* job = new Job(this);
        job->start(
            tr("Exporting"), [write, path](const Progress&) { write(toPath(path)); },
            [this, path] {
                showStatus(tr("Exported %1").arg(displayText(toPath(QFileInfo(path).fileName()))));
            });
        connect(job, &Job::runningChanged, job, &QObject::deleteLater);
    }
}

} // namespace circlet
