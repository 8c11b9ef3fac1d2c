#include "app/gui/surgery/folders.h"

#include <QDir>
#include <QStandardPaths>

namespace circlet::surgery {

QString recoveryFolder() {
    // Qt 6.4 does not know this location yet.
    const QString state = qEnvironmentVariable("XDG_STATE_HOME");
    return (QDir::isAbsolutePath(state) ? state : QDir::homePath() + "/.local/state") + "/circlet/recovery";
}

QString clipFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/circlet/clips";
}

} // namespace circlet::surgery
