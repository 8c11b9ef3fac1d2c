#include "app/gui/settings.h"

#include "core/base/version.h"

#include <QCoreApplication>
#include <QDir>
#include <QGuiApplication>
#include <QPalette>
#include <QSettings>

namespace circlet::settings {
namespace {

constexpr auto recentKey = "files/recent";
constexpr auto folderKey = "files/folder";
constexpr auto themeKey = "theme";
constexpr qsizetype mostRecentFiles = 10;

} // namespace

void initialize(const QString& folder) {
    QCoreApplication::setOrganizationName("Circlet");
    QCoreApplication::setApplicationName("Circlet");
    QCoreApplication::setApplicationVersion(circlet::version());
    if (!folder.isEmpty()) {
        QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder);
    }
    QSettings stored;
    if (stored.value("version").toInt() != version) {
        stored.remove("window");
        stored.setValue("version", version);
    }
}

QString themeName() {
    return QSettings().value(themeKey, "system").toString();
}

void setThemeName(const QString& name) {
    QSettings().setValue(themeKey, name);
}

Theme::Mode themeMode(const QString& name) {
    // Read at the first call, before our own palette replaces the desktop's.
    static const bool desktopIsDark = QGuiApplication::palette().window().color().lightness() < 128;
    return name == "dark" || (name != "light" && desktopIsDark) ? Theme::Mode::Dark : Theme::Mode::Light;
}

QStringList recentFiles() {
    return QSettings().value(recentKey).toStringList();
}

void addRecentFile(const QString& path) {
    QStringList paths = recentFiles();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue(recentKey, paths.mid(0, mostRecentFiles));
}

void clearRecentFiles() {
    QSettings().remove(recentKey);
}

QString lastFolder() {
    return QSettings().value(folderKey, QDir::currentPath()).toString();
}

void setLastFolder(const QString& folder) {
    QSettings().setValue(folderKey, folder);
}

} // namespace circlet::settings
