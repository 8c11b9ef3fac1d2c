#include "app/gui/document_file.h"

#include "app/gui/banners.h"
#include "app/gui/questions.h"
#include "app/gui/settings.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/edit/privacy.h"
#include "views/text.h"

#include <QDir>
#include <QFileInfo>
#include <QMainWindow>

namespace circlet {
namespace {

bool isConversion(const Model& model, FileKind kind) {
    return (kind == FileKind::Circle && model.format() != Format::Circle) ||
           (kind == FileKind::Tflite && model.format() != Format::Tflite);
}

} // namespace

QString fileTitle(const QString& path) {
    return displayText(toPath(QFileInfo(path).fileName()));
}

QString documentTitle(const QString& path, const Model& model) {
    const FileFacts* facts = fileFacts(model);
    if (facts == nullptr || facts->packageModels.size() < 2 || facts->path != toPath(path)) {
        return fileTitle(path);
    }
    return fileTitle(path) + " › " + displayText(packageModelOf(model));
}

DocumentFile::DocumentFile(Workbench& window, Document& document)
    : QObject(&document), window_(window), document_(document) {
    connect(&watch_, &DiskWatch::changed, this, &DocumentFile::reportChangeOnDisk);
    connect(&saveJob_, &Job::cancelled, this, [this] { afterSaving_ = {}; });
}

void DocumentFile::tell(const QString& id, Tone tone, const QString& text,
                        std::vector<Banner::Button> buttons) {
    window_.showBanner({id, tone, text, std::move(buttons), &document_});
}

void DocumentFile::tellNotes(const std::vector<std::string>& notes) {
    if (!notes.empty()) {
        tell("notes", Tone::Info, displayLines(joined(notes, "\n")));
    }
}

void DocumentFile::noteOpened(const OpenedModel& opened) {
    const bool lowered = opened.kind == FileKind::Torch || opened.kind == FileKind::Onnx;
    kind_ = lowered ? std::nullopt : std::optional(opened.kind);
    watchFile();
    tellNotes(opened.notes);
    document_.setLowering(opened.lowering);
}

void DocumentFile::watchFile() {
    const QDir folder(document_.path());
    watch_.watch(kind_ == FileKind::PackageFolder && !packageModelOf(document_.model()).empty()
                     ? folder.filePath(fromPath(packageModelOf(document_.model())))
                     : document_.path());
    window_.banners().remove("disk", &document_);
}

void DocumentFile::save(const Then& then) {
    commitTyping();
    if (isSaving()) {
        afterSaving(then ? then : [] {});
    } else if (!kind_) {
        saveAs(then);
    } else if (!watch_.hasChanged() || !watch_.exists() ||
               ask(window_.window(), tr("%1 has changed on disk.").arg(document_.title()),
                   tr("Saving replaces what the other program wrote."), {tr("&Replace")}) == 0) {
        afterSaving(then);
        write(document_.path(), kind_, false);
    }
}

void DocumentFile::saveAs(const Then& then) {
    commitTyping();
    if (isSaving()) {
        afterSaving([this, then] { saveAs(then); });
        return;
    }
    const QFileInfo file(document_.path().isEmpty() ? document_.title() : document_.path());
    const QString ending = document_.model().format() == Format::Circle ? ".circle" : ".tflite";
    const QString path = window_.askSavePath(
        tr("Save As"), kind_ && file.isFile() ? file.fileName() : file.completeBaseName() + ending,
        tr("Circle (*.circle);;TFLite (*.tflite);;nnpackage zip (*.zip *.nnpkg);;"
           "nnpackage folder (*.nnpackage);;JSON (*.json)"));
    if (!path.isEmpty()) {
        afterSaving(then);
        write(path, std::nullopt, false);
    }
}

void DocumentFile::write(const QString& path, std::optional<FileKind> kind, bool dropUnknown) {
    const Model model = document_.model();
    const FileKind chosen = kind ? *kind : kindToSave(model, toPath(path));
    const auto work = [model, path, chosen,
                       dropUnknown](const Progress& progress) -> std::optional<CheckedSave> {
        try {
            // The Problems panel speaks for the tab's model already, but not for a copy in the other format.
            CheckedSave saved = isConversion(model, chosen) ? checkSave(model, model, chosen, {}, progress)
                                                            : CheckedSave{chosen, model};
            saved.notes = saved.write(toPath(path), dropUnknown, progress);
            return saved;
        } catch (const UnknownFieldsError&) {
            return std::nullopt;
        }
    };
    const auto done = [this, model, path, chosen](const std::optional<CheckedSave>& saved) {
        if (saved) {
            noteSaved(model, path, chosen, *saved);
        } else {
            askToDropUnknown(path, chosen);
        }
    };
    saveJob_.start(tr("Saving %1").arg(fileTitle(path)), work, done, [this](const QString& message) {
        afterSaving_ = {};
        window_.setCurrentDocument(&document_);
        tell("save", Tone::Error, tr("Not saved; your edits are still here.\n%1").arg(message),
             {{tr("Save As…"), [this] { saveAs(); }}});
    });
}

void DocumentFile::askToDropUnknown(const QString& path, FileKind kind) {
    constexpr std::size_t mostListed = 12;
    const std::span<const std::string> fields = fileFacts(document_.model())->unknownFields;
    const std::string list = joined(fields.first(std::min(fields.size(), mostListed)), "\n") +
                             (fields.size() > mostListed ? "\n…" : "");
    if (ask(window_.window(), tr("%1 holds fields that Circlet does not know.").arg(document_.title()),
            tr("Saving drops them:\n%1").arg(displayLines(list)), {tr("&Save Without Them")}) == 0) {
        write(path, kind, true);
    } else {
        afterSaving_ = {};
    }
}

void DocumentFile::noteSaved(const Model& model, const QString& path, FileKind kind,
                             const CheckedSave& saved) {
    const Then then = std::exchange(afterSaving_, {});
    window_.banners().remove("save", &document_);
    settings::addRecentFile(path);
    tellNotes(saved.notes);
    offerToStrip(model, path, kind);
    if (isConversion(model, kind)) {
        // The tab's model is of the other format, so the new file cannot stand for it.
        tell("save", saved.isTroubling() ? Tone::Warning : Tone::Success,
             tr("Saved a %1 copy as %2. %3.")
                 .arg(displayText(nameOf(kind)), fileTitle(path), displayText(saved.verdict())),
             {{tr("Open the Copy"), [this, path] { window_.openFile(path); }}});
    } else {
        kind_ = kind;
        document_.setFile(path, documentTitle(path, model));
        document_.markSaved(model);
        watchFile();
        window_.showStatus(tr("Saved %1").arg(document_.title()));
    }
    if (!then) {
        return;
    }
    // Edits made while the file was being written are not in it.
    if (model.isSameValue(document_.model())) {
        then();
    } else {
        save(then);
    }
}

void DocumentFile::offerToStrip(const Model& model, const QString& path, FileKind kind) {
    window_.banners().remove("provenance", &document_);
    const auto strip = [this, path, kind] {
        document_.apply({"strip-provenance"});
        write(path, kind, false);
    };
    if (const std::optional<std::string> notice = provenanceNotice(model)) {
        tell("provenance", Tone::Info,
             tr("%1 %2. Is it for others?").arg(fileTitle(path), displayText(*notice)),
             {{tr("Strip It and Save Again"), strip}});
    }
}

std::vector<HistoryStep> DocumentFile::editsToReplay() const {
    std::vector<HistoryStep> steps = document_.history();
    steps.resize(static_cast<std::size_t>(document_.stepsDone()));
    // The file that we wrote holds the saved edits already. One that a converter wrote again does not.
    const auto saved = std::ranges::find_if(
        steps, [this](const HistoryStep& step) { return step.model.isSameValue(document_.savedModel()); });
    if (saved != steps.end() && !watch_.hasChanged()) {
        steps.erase(steps.begin(), saved + 1);
    }
    return steps;
}

void DocumentFile::reportChangeOnDisk() {
    if (isSaving()) {
        return;
    }
    if (!watch_.exists()) {
        tell("disk", Tone::Warning, tr("%1 is no longer on disk.").arg(document_.title()),
             {{tr("Save As…"), [this] { saveAs(); }}});
        return;
    }
    QString text = tr("%1 has changed on disk.").arg(document_.title());
    if (const auto file = sourceBytes(document_.model()).file(); file && file->changed()) {
        text += tr(" It was overwritten in place, so the weights that were not read yet are gone.");
    }
    std::vector<Banner::Button> buttons{{tr("Reload"), [this] { askToReload(); }}};
    if (document_.stepsDone() > 0) {
        buttons.insert(buttons.begin(),
                       {tr("Reload and Replay My Edits"), [this] { reload(editsToReplay()); }});
    }
    tell("disk", Tone::Warning, text, buttons);
}

void DocumentFile::askToReload() {
    if (document_.path().isEmpty()) {
        window_.showStatus(tr("%1 has no file to reload.").arg(document_.title()));
        return;
    }
    const int answer =
        !document_.isModified()
            ? 1
            : ask(window_.window(), tr("%1 has edits that are not saved.").arg(document_.title()),
                  tr("They can be made again on the reloaded file."),
                  {tr("&Replay Them"), tr("&Discard Them")});
    if (answer >= 0) {
        reload(answer == 0 ? editsToReplay() : std::vector<HistoryStep>());
    }
}

void DocumentFile::reload(const std::vector<HistoryStep>& edits) {
    // A late notice of this change would replace the banner that says why reloading failed.
    watch_.noteSeen();
    const bool inPackage = kind_ == FileKind::PackageFolder || kind_ == FileKind::PackageZip;
    const auto work = [path = toPath(document_.path()),
                       member = inPackage ? packageModelOf(document_.model()) : "",
                       edits](const Progress& progress) {
        const OpenedModel opened =
            circlet::openModel(path, {.packageModel = member, .progress = progress, .forViewing = true});
        Lineage again{{.model = opened.model}};
        again.replay(edits, {.progress = progress});
        return Reloaded{opened, again.steps};
    };
    const auto done = [this, before = document_.model()](const Reloaded& reloaded) {
        if (before.isSameValue(document_.model())) {
            noteReloaded(reloaded);
        } else {
            askToReload();
        }
    };
    reloadJob_.start(tr("Reloading %1").arg(document_.title()), work, done, [this](const QString& message) {
        tell("disk", Tone::Error, tr("Not reloaded; nothing here has changed.\n%1").arg(message),
             {{tr("Reload…"), [this] { askToReload(); }}});
    });
}

void DocumentFile::noteReloaded(const Reloaded& reloaded) {
    document_.reset(reloaded.opened.model);
    for (const HistoryStep& step : reloaded.steps) {
        document_.push(step);
    }
    noteOpened(reloaded.opened);
    const auto count = static_cast<std::int64_t>(reloaded.steps.size());
    window_.showStatus(count == 0 ? tr("Reloaded")
                                  : tr("Reloaded, and replayed %1").arg(displayText(counted(count, "edit"))));
}

} // namespace circlet
