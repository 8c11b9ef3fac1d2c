// Keeps unsaved edits on disk, so that they outlive a crash. The format is in docs/editing.md.
#pragma once

#include "core/base/progress.h"
#include "core/model/model.h"

#include <mutex>

namespace circlet {

struct RecordedStep {
    std::string label;
    /// The model after it. Not set by `readRecovery`.
    Model model;
    /// Empty for a step that no script can repeat, such as a pass.
    std::vector<std::string> script;
    std::vector<std::string> files;
};

/// An open model and how it came about.
struct EditSession {
    std::string title;
    /// The model's file, if it has one, and its path within an nnpackage.
    std::string path;
    std::string packageModel;
    /// What that file holds.
    Model saved;
    /// Where the steps start.
    Model opened;
    std::vector<RecordedStep> steps;
};

/// Writes one session into a folder of its own. Safe to call from several threads.
class RecoveryJournal {
public:
    explicit RecoveryJournal(std::string folder) : folder_(std::move(folder)) {}

    /// At any moment the folder holds either this session or the one written before.
    void write(const EditSession& session, const Progress& progress = {});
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
    Attachment filesOf(const RecordedStep& step);
    void keepOnly(std::vector<Attachment> attachments);

    std::string folder_;
    std::mutex mutex_;
    bool closed_ = false;
    int nextNumber_ = 1;
    std::vector<Attachment> attachments_;
};

struct RecoveryRecord {
    std::string folder;
    std::string title;
    std::string path;
    std::string packageModel;
    /// The file that the steps start from, when it is not `path`.
    std::string snapshot;
    std::vector<RecordedStep> steps;
};

/// Reads no model. Nothing if the folder has no journal; throws if it is damaged or of a newer version.
std::optional<RecoveryRecord> readRecovery(const std::string& folder);

/// Removes the journal and leaves the files beside it.
void forgetRecovery(const std::string& folder);

struct Recovered {
    /// The snapshot, or else the model of the file.
    Model start;
    std::vector<RecordedStep> steps;
    /// Why the remaining steps could not be made again; empty if all were.
    std::string failure;
};

/// `file` is the model that the record's path holds now, if that could be opened.
Recovered recover(const RecoveryRecord& record, const std::optional<Model>& file,
                  const Progress& progress = {});

} // namespace circlet
