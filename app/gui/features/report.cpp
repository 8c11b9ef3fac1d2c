#include "core/reports/report.h"

#include "app/gui/workbench.h"
#include "core/analysis/size.h"
#include "core/base/atomic_file.h"
#include "core/files/open.h"
#include "views/document.h"
#include "views/search/document_search.h"
#include "views/text.h"

#include <QDesktopServices>
#include <QFileInfo>
#include <QMainWindow>
#include <QUrl>

namespace circlet {
namespace {

/// `otherPath` is the model to compare with. Without one, an edited model is compared with its file.
void exportReport(Workbench& workbench, Job& job, const QString& otherPath, bool hidesNames = false) {
    const Document& document = *workbench.document();
    const bool edited = !document.model().isSameValue(document.openedModel());
    const ReportedModel subject{document.model(), document.title().toStdString(), document.lowering(),
                                !document.model().isSameValue(document.origin().start.model)};
    // Running a large model twice would keep the person waiting for what they may not want.
    ReportOptions options{.target = document.target(),
                          .comparesValues = isAtMost(document.model(), 10'000, 256 << 20),
                          .log = pastedLog(document),
                          .hidesNames = hidesNames};
    if (edited) {
        options.against = {document.openedModel(), subject.name + " as opened", subject.lowering};
    }
    const QString path = workbench.askSavePath(Workbench::tr("Export Report"),
                                               QFileInfo(document.title()).completeBaseName() + ".html",
                                               Workbench::tr("HTML page (*.html)"));
    if (path.isEmpty()) {
        return;
    }
    const auto work = [=](const Progress& progress) mutable {
        options.progress = progress;
        if (!otherPath.isEmpty()) {
            const OpenedModel other =
                openModel(toPath(otherPath), {.progress = progress, .forViewing = true});
            options.against = {other.model, toPath(QFileInfo(otherPath).fileName()), other.lowering};
        }
        writeFile(toPath(path), htmlReport(subject, options));
    };
    job.start(Workbench::tr("Writing the report"), work, [&workbench, path] {
        workbench.showBanner(
            {.id = "report",
             .tone = Tone::Success,
             .text = Workbench::tr("Wrote %1.").arg(displayText(toPath(QFileInfo(path).fileName()))),
             .buttons = {{Workbench::tr("Open in Browser"),
                          [path] { QDesktopServices::openUrl(QUrl::fromLocalFile(path)); }}}});
    });
}

void installReport(Workbench& workbench) {
    auto* job = new Job(workbench.window());
    workbench.addAction({.id = "export-report",
                         .text = Workbench::tr("Export &Report…"),
                         .menu = Menu::File,
                         .icon = "export"},
                        [&workbench, job] { exportReport(workbench, *job, {}); });
    workbench.addAction({.id = "export-report-nameless",
                         .text = Workbench::tr("Export Report Without Names…"),
                         .menu = Menu::File},
                        [&workbench, job] { exportReport(workbench, *job, {}, true); });
    workbench.addAction({.id = "export-report-against",
                         .text = Workbench::tr("Export Report &Against Another Model…"),
                         .menu = Menu::File},
                        [&workbench, job] {
                            const QString other =
                                workbench.askOpenPath(Workbench::tr("Model to Compare With"), {});
                            if (!other.isEmpty()) {
                                exportReport(workbench, *job, other);
                            }
                        });
}

const Feature reportFeature(Feature::Files + 5, installReport);

} // namespace
} // namespace circlet
