// What the window remembers between runs, in Circlet/Circlet.conf under the user's configuration folder.
#pragma once

#include "views/theme.h"

#include <QStringList>

namespace circlet::settings {

/// Raise it when a stored value changes its meaning.
inline constexpr int version = 1;

/// Names the application, and forgets the window's layout if another version stored it.
/// With a `folder`, the settings are kept there instead, apart from the user's.
void initialize(const QString& folder = {});

/// "light", "dark" or "system".
QString themeName();
void setThemeName(const QString& name);
Theme::Mode themeMode(const QString& name);

/// The latest first.
QStringList recentFiles();
void addRecentFile(const QString& path);
void clearRecentFiles();

/// Where file dialogs start.
QString lastFolder();
void setLastFolder(const QString& folder);

} // namespace circlet::settings
