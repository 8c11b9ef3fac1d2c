#pragma once

#include <QFileSystemWatcher>
#include <QTimer>

#include <array>

namespace circlet {

/// Notices when another program rewrites, replaces or removes a file.
class DiskWatch : public QObject {
    Q_OBJECT

public:
    explicit DiskWatch(QObject* parent = nullptr);

    /// Takes the file as it is now for the one that we know.
    void watch(const QString& path);
    bool hasChanged() const { return !path_.isEmpty() && stamp() != known_; }
    bool exists() const { return stamp().front() != 0; }
    /// The file as it is now needs no `changed` any more.
    void noteSeen() { reported_ = stamp(); }

signals:
    /// Once for each new state, after the writer has paused.
    void changed();

private:
    /// Inode, size and modification time; zeros for a missing file.
    using Stamp = std::array<std::int64_t, 4>;

    Stamp stamp() const;
    void check();

    QFileSystemWatcher watcher_;
    QTimer pause_;
    QString path_;
    Stamp known_{};
    Stamp reported_{};
};

} // namespace circlet
