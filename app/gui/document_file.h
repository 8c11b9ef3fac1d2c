#pragma once

#include "app/gui/disk_watch.h"
#include "app/gui/workbench.h"
#include "core/files/checked_save.h"
#include "core/files/open.h"
#include "views/document.h"

namespace circlet {

/// The last part of a path, as printable text.
QString fileTitle(const QString& path);
/// The same, and which model it is if its package holds several.
QString documentTitle(const QString& path, const Model& model);

/// Keeps a document and its file in step: saves it, watches it and reloads it. A child of the document.
class DocumentFile : public QObject {
    Q_OBJECT

public:
    using Then = std::function<void()>;

    DocumentFile(Workbench& window, Document& document);

    void noteOpened(const OpenedModel& opened);
    /// `then` is called if the document has been saved.
    void save(const Then& then = {});
    void saveAs(const Then& then = {});
    bool isSaving() const { return saveJob_.running(); }
    /// `then` is called if the save under way succeeds.
    void afterSaving(const Then& then) { afterSaving_ = then; }
    void askToReload();

private:
    /// A new reading of the file, and the edits that were replayed on it.
    struct Reloaded {
        OpenedModel opened;
        std::vector<HistoryStep> steps;
    };

    void write(const QString& path, std::optional<FileKind> kind, bool dropUnknown);
    void askToDropUnknown(const QString& path, FileKind kind);
    void noteSaved(const Model& model, const QString& path, FileKind kind, const CheckedSave& saved);
    void offerToStrip(const Model& model, const QString& path, FileKind kind);
    void watchFile();
    void reportChangeOnDisk();
    std::vector<HistoryStep> editsToReplay() const;
    void reload(const std::vector<HistoryStep>& edits);
    void noteReloaded(const Reloaded& reloaded);
    void tell(const QString& id, Tone tone, const QString& text, std::vector<Banner::Button> buttons = {});
    void tellNotes(const std::vector<std::string>& notes);

    Workbench& window_;
    Document& document_;
    /// Of the file at the document's path, if that is one that we can write.
    std::optional<FileKind> kind_;
    DiskWatch watch_;
    Then afterSaving_;
    Job saveJob_;
    Job reloadJob_;
};

} // namespace circlet
