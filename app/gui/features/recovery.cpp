// Offers the edits that a window which did not close properly left unsaved.
#include "app/gui/document_file.h"
#include "app/gui/surgery/edit_actions.h"
#include "app/gui/surgery/folders.h"
#include "app/gui/surgery/recovery_keeper.h"
#include "core/base/text.h"
#include "views/text.h"

#include <QDateTime>
#include <QDir>
#include <QLocale>

namespace circlet::surgery {
namespace {

/// The tab of that file if it has no edits of its own, and otherwise a new one.
Document& tabFor(Workbench& workbench, const RecoveryRecord& record, const Model& start) {
    for (Document* open : workbench.documents()) {
        if (!record.path.empty() && toPath(open->path()) == record.path && open->stepsDone() == 0 &&
            !open->isModified() && packageModelOf(open->model()) == packageModelOf(start)) {
            open->reset(start);
            workbench.setCurrentDocument(open);
            return *open;
        }
    }
    return *workbench.openModel(start, QString::fromStdString(record.title));
}

void showRestored(Workbench& workbench, const RecoveryRecord& record, const Recovered& restored,
                  const std::shared_ptr<ClaimedFolder>& folder) {
    Document& document = tabFor(workbench, record, restored.lineage.start.model);
    if (restored.file) {
        document.setFile(fromPath(record.path), document.title());
        document.findChild<DocumentFile*>()->noteOpened(*restored.file);
    }
    document.markSaved(restored.file ? restored.file->model : Model());
    auto* keeper = document.findChild<RecoveryKeeper*>();
    keeper->setOrigin({restored.lineage.start, restored.lineage.path});
    for (const HistoryStep& step : restored.lineage.steps) {
        document.push(step);
    }
    if (restored.failure.empty()) {
        keeper->inherit(folder);
        workbench.showStatus(Text::tr("Restored the unsaved edits"));
        return;
    }
    workbench.showBanner(
        {.id = "recovery-partial",
         .tone = Tone::Warning,
         .text =
             Text::tr(
                 "The file has changed, so only %1 of %2 edits were restored: %3\nAll of them are kept in %4")
                 .arg(restored.lineage.steps.size())
                 .arg(record.lineage.steps.size())
                 .arg(displayText(restored.failure), displayText(record.folder)),
         .document = &document});
}

void restore(Workbench& workbench, const RecoveryRecord& record,
             const std::shared_ptr<ClaimedFolder>& folder) {
    auto* job = new Job(&workbench);
    job->start(
        Text::tr("Restoring the edits"),
        [record](const Progress& progress) { return recover(record, progress); },
        [&workbench, record, folder](const Recovered& restored) {
            showRestored(workbench, record, restored, folder);
        });
}

void offer(Workbench& workbench, const QFileInfo& place) {
    const QDateTime when = place.lastModified();
    const auto folder = std::make_shared<ClaimedFolder>(place.filePath());
    if (!folder->isOurs()) {
        return;
    }
    const auto discard = [folder] { folder->remove(); };
    Banner banner{.id = "recovery-" + place.fileName(),
                  .tone = Tone::Warning,
                  .buttons = {{Text::tr("Discard"), discard}}};
    try {
        const std::optional<RecoveryRecord> record = readRecovery(toPath(folder->path()));
        if (!record) {
            discard();
            return;
        }
        banner.text = Text::tr("%1 has edits from %2 that were never saved.")
                          .arg(displayText(record->title), QLocale().toString(when, QLocale::ShortFormat));
        banner.buttons.insert(banner.buttons.begin(),
                              {Text::tr("Restore"),
                               [&workbench, folder, found = *record] { restore(workbench, found, folder); }});
    } catch (const Error& error) {
        banner.text = displayLines(error.what());
    }
    workbench.showBanner(banner);
}

void installRecovery(Workbench& workbench) {
    QObject::connect(&workbench, &Workbench::documentOpened,
                     [&workbench](Document* document) { new RecoveryKeeper(workbench, *document); });
    QObject::connect(&workbench, &Workbench::documentClosing,
                     [](Document* document) { document->findChild<RecoveryKeeper*>()->close(); });
    QObject::connect(&workbench, &Workbench::started, [&workbench] {
        for (const QFileInfo& place :
             QDir(recoveryFolder()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot, QDir::Time)) {
            offer(workbench, place);
        }
    });
}

const Feature recoveryFeature(Feature::Recovery, installRecovery);

} // namespace
} // namespace circlet::surgery
