#include "app/gui/surgery/recovery_keeper.h"

#include "app/gui/surgery/folders.h"
#include "views/text.h"

#include <QDir>
#include <QUuid>

namespace circlet::surgery {

ClaimedFolder::ClaimedFolder(const QString& path) : path_(path), lock_(path + "/lock") {
    // Only the death of its owner frees a folder, not its age.
    lock_.setStaleLockTime(0);
    if (QDir().mkpath(path)) {
        QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        lock_.tryLock(0);
    }
}

void ClaimedFolder::remove() {
    forgetRecovery(toPath(path_));
    lock_.unlock();
    QDir(path_).removeRecursively();
}

RecoveryKeeper::RecoveryKeeper(Workbench& workbench, Document& document)
    : QObject(&document), workbench_(workbench), document_(document) {
    // Queued, so that a burst of steps is written once, and after the history has settled.
    connect(&document, &Document::stateChanged, this, &RecoveryKeeper::update, Qt::QueuedConnection);
}

void RecoveryKeeper::inherit(std::shared_ptr<ClaimedFolder> folder) {
    inherited_ = std::move(folder);
}

void RecoveryKeeper::close() {
    document_.disconnect(this);
    delete std::exchange(originWatch_, nullptr);
    QCoreApplication::removePostedEvents(this);
    discardJournal();
    if (inherited_) {
        inherited_->remove();
    }
}

void RecoveryKeeper::discardJournal() {
    job_.cancel();
    if (journal_) {
        journal_->close();
        folder_->remove();
    }
    journal_.reset();
    folder_.reset();
    written_.reset();
}

void RecoveryKeeper::setOrigin(const Lineage& origin) {
    document_.setOrigin(origin);
    if (const QString path = fromPath(origin.path); !path.isEmpty()) {
        originWatch_ = new DiskWatch(this);
        originWatch_->watch(QFileInfo(path).isDir()
                                ? QDir(path).filePath(fromPath(packageModelOf(origin.start.model)))
                                : path);
        connect(originWatch_, &DiskWatch::changed, this, &RecoveryKeeper::update);
    }
    emit document_.stateChanged();
}

void RecoveryKeeper::update() {
    if (const Lineage& origin = document_.origin(); !origin.path.empty() && originWatch_->hasChanged()) {
        document_.setOrigin({origin.start, {}, origin.steps});
        written_.reset();
    }
    if (!document_.isModified()) {
        discardJournal();
        return;
    }
    if (job_.running() || (written_ && written_->first.isSameValue(document_.model()) &&
                           written_->second.isSameValue(document_.savedModel()))) {
        return;
    }
    if (!journal_) {
        folder_ = std::make_unique<ClaimedFolder>(
            QDir(recoveryFolder()).filePath(QUuid::createUuid().toString(QUuid::Id128)));
        journal_ = std::make_shared<RecoveryJournal>(toPath(folder_->path()));
    }
    written_.emplace(document_.model(), document_.savedModel());
    const auto warn = [this](const QString& message) {
        workbench_.showBanner({.id = "recovery-failed",
                               .tone = Tone::Warning,
                               .text = tr("These edits would not survive a crash: %1").arg(message),
                               .buttons = {{tr("Save"), [this] { workbench_.trigger("save"); }}},
                               .document = &document_});
    };
    job_.start(
        tr("Keeping a copy of the edits"),
        [journal = journal_,
         state = EditSession{document_.title().toStdString(), toPath(document_.path()), document_.lineage()}](
            const Progress& progress) { journal->write(state, progress); },
        [this] { noteWritten(); }, warn);
}

void RecoveryKeeper::noteWritten() {
    if (inherited_) {
        forgetRecovery(toPath(inherited_->path()));
    }
    update();
}

} // namespace circlet::surgery
