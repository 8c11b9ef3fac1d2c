#include "app/gui/disk_watch.h"

#include "views/text.h"

#include <QFileInfo>

#include <sys/stat.h>

namespace circlet {

DiskWatch::DiskWatch(QObject* parent) : QObject(parent) {
    pause_.setSingleShot(true);
    pause_.setInterval(250);
    connect(&pause_, &QTimer::timeout, this, &DiskWatch::check);
    connect(&watcher_, &QFileSystemWatcher::fileChanged, &pause_, qOverload<>(&QTimer::start));
    // A busy folder must not put the check off for ever.
    connect(&watcher_, &QFileSystemWatcher::directoryChanged, this, [this] {
        if (!pause_.isActive()) {
            pause_.start();
        }
    });
}

void DiskWatch::watch(const QString& path) {
    if (const QStringList old = watcher_.files() + watcher_.directories(); !old.isEmpty()) {
        watcher_.removePaths(old);
    }
    path_ = path;
    known_ = reported_ = stamp();
    // The folder too, since a file that is removed or replaced drops out of the watch.
    watcher_.addPaths({path, QFileInfo(path).absolutePath()});
}

DiskWatch::Stamp DiskWatch::stamp() const {
    struct stat status {};
    if (::stat(toPath(path_).c_str(), &status) != 0) {
        return {};
    }
    return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_mtim.tv_sec,
            status.st_mtim.tv_nsec};
}

void DiskWatch::check() {
    if (exists() && watcher_.files().isEmpty()) {
        watcher_.addPath(path_);
    }
    const Stamp now = stamp();
    if (std::exchange(reported_, now) != now && now != known_) {
        emit changed();
    }
}

} // namespace circlet
