// Keeps unsaved edits on disk, so that they outlive a crash. The format is in docs/editing.md.
#pragma once

#include "core/files/open.h"
#include "core/recipes/history.h"

#include <mutex>

namespace circlet {

/// An open model and how it came about.
struct EditSession {
    std::string title;
    /// The file that it is saved to, if it has one. The steps of an extracted part start from another.
    std::string path;
    Lineage lineage;
};

/// Writes one session into a folder of its own. Safe to call from several threads.
class RecoveryJournal {
public:
    explicit RecoveryJournal(std::string folder) : folder_(std::move(folder)) {}

    /// At any moment the folder holds either this session or the one written before.
    void write(EditSession session, const Progress& progress = {});
    /// Waits for a write that is under way. Later ones do nothing, so the folder can be removed.
    void close();

private:
    /// A file or folder beside the journal, and the model that it was written for.
    struct Attachment {
        Model model;
        std::string name;
        std::vector<std::string> script;
    };

    Attachment snapshotOf(const Model& model, const Progress& progress);
    Attachment filesOf(const HistoryStep& step);
    void keepOnly(std::vector<Attachment> attachments);

    std::string folder_;
    std::mutex mutex_;
    bool closed_ = false;
    int nextNumber_ = 1;
    std::vector<Attachment> attachments_;
};

/// Its lineage has no models.
struct RecoveryRecord : EditSession {
    std::string folder;
    /// The path of the model within an nnpackage.
    std::string packageModel;
    /// The file that the steps start from, if the folder holds it.
    std::string snapshot;
};

/// Reads no model. Nothing if the folder has no journal; throws if it is damaged or of a newer version.
std::optional<RecoveryRecord> readRecovery(const std::string& folder);

/// Removes the journal and leaves the files beside it.
void forgetRecovery(const std::string& folder);

struct Recovered {
    /// The session's own file as it is now, if it has one that opens.
    std::optional<OpenedModel> file;
    Lineage lineage;
    /// Why the remaining steps could not be made again; empty if all were.
    std::string failure;
};

/// Writes nothing, whatever the lines say.
Recovered recover(const RecoveryRecord& record, const Progress& progress = {});

} // namespace circlet
