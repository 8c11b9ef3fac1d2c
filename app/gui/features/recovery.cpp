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

struct Restored {
    std::optional<OpenedModel> file;
    Recovered recovered;
};

Restored reopen(const RecoveryRecord& record, const Progress& progress) {
    std::optional<OpenedModel> file;
    try {
        file =
            record.path.empty()
                ? file
                : openModel(record.path,
                            {.packageModel = record.packageModel, .progress = progress, .forViewing = true});
    } catch (const Error&) {
        // A snapshot does without the file, and `recover` says what to do if there is none.
        file.reset();
    }
    return {file, recover(record, file ? std::optional(file->model) : std::nullopt, progress)};
}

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

void showRestored(Workbench& workbench, const RecoveryRecord& record, const Restored& restored,
                  const std::shared_ptr<ClaimedFolder>& folder) {
    Document& document = tabFor(workbench, record, restored.recovered.start);
    if (restored.file) {
        document.setFile(fromPath(record.path), document.title());
        document.findChild<DocumentFile*>()->noteOpened(*restored.file);
    }
    document.markSaved(restored.file ? restored.file->model : Model());
    for (const RecordedStep& step : restored.recovered.steps) {
        document.push({QString::fromStdString(step.label), step.model, step.script, step.files});
    }
    if (restored.recovered.failure.empty()) {
        document.findChild<RecoveryKeeper*>()->inherit(folder);
        workbench.showStatus(Text::tr("Restored the unsaved edits"));
        return;
    }
    workbench.showBanner(
        {.id = "recovery-partial",
         .tone = Tone::Warning,
         .text =
             Text::tr(
                 "The file has changed, so only %1 of %2 edits were restored: %3\nAll of them are kept in %4")
                 .arg(restored.recovered.steps.size())
                 .arg(record.steps.size())
                 .arg(displayText(restored.recovered.failure), displayText(record.folder)),
         .document = &document});
}

void restore(Workbench& workbench, const RecoveryRecord& record,
             const std::shared_ptr<ClaimedFolder>& folder) {
    auto* job = new Job(&workbench);
    job->start(
        Text::tr("Restoring the edits"),
        [record](const Progress& progress) { return reopen(record, progress); },
        [&workbench, record, folder](const Restored& restored) {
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
