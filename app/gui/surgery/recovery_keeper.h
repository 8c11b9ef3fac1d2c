#pragma once

#include "app/gui/disk_watch.h"
#include "app/gui/workbench.h"
#include "core/recipes/recovery.h"
#include "views/document.h"

#include <QLockFile>

namespace circlet::surgery {

/// A recovery folder that no other window will offer for as long as this lives, or its process does.
class ClaimedFolder {
public:
    explicit ClaimedFolder(const QString& path);

    const QString& path() const { return path_; }
    bool isOurs() const { return lock_.isLocked(); }
    /// With all that is in it.
    void remove();

private:
    QString path_;
    QLockFile lock_;
};

/// Keeps one document's unsaved edits on disk. A child of the document.
class RecoveryKeeper : public QObject {
    Q_OBJECT

public:
    RecoveryKeeper(Workbench& workbench, Document& document);

    /// The document has been restored from this folder. Its journal goes once ours is written, and the files
    /// that the restored steps read go with the document.
    void inherit(std::shared_ptr<ClaimedFolder> folder);
    /// Gives the document its origin, and watches that file: once it changes, a snapshot must stand in for
    /// it.
    void setOrigin(const Lineage& origin);
    /// The person has saved the edits or given them up.
    void close();

private:
    void update();
    void noteWritten();
    void discardJournal();

    Workbench& workbench_;
    Document& document_;
    std::unique_ptr<ClaimedFolder> folder_;
    std::shared_ptr<ClaimedFolder> inherited_;
    std::shared_ptr<RecoveryJournal> journal_;
    /// What the journal holds or is being written for.
    std::optional<std::pair<Model, Model>> written_;
    DiskWatch* originWatch_ = nullptr;
    Job job_;
};

} // namespace circlet::surgery
