#include "app/gui/surgery/recovery_keeper.h"

#include "app/gui/document_file.h"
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

EditSession RecoveryKeeper::session() const {
    EditSession session{.title = document_.title().toStdString(),
                        .path = toPath(document_.path()),
                        .saved = document_.savedModel(),
                        .opened = document_.openedModel()};
    const FileFacts* facts = fileFacts(session.saved);
    session.packageModel =
        facts != nullptr && facts->path == session.path ? packageModelOf(session.saved) : "";
    for (HistoryStep& step : document_.history()) {
        session.steps.push_back(
            {step.label.toStdString(), step.model, std::move(step.script), std::move(step.files)});
    }
    session.steps.resize(static_cast<std::size_t>(document_.stepsDone()));
    return session;
}

void RecoveryKeeper::update() {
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
                               .document = &document_});
    };
    job_.start(
        tr("Keeping a copy of the edits"),
        [journal = journal_, state = session()](const Progress& progress) {
            journal->write(state, progress);
        },
        [this] { noteWritten(); }, warn);
}

void RecoveryKeeper::noteWritten() {
    if (inherited_) {
        forgetRecovery(toPath(inherited_->path()));
    }
    update();
}

} // namespace circlet::surgery
