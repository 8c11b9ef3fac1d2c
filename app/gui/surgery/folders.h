// Where the window keeps files of its own.
#pragma once

#include <QString>

namespace circlet::surgery {

/// One folder for each document that has unsaved edits.
QString recoveryFolder();
/// The models that were copied to the clipboard.
QString clipFolder();

} // namespace circlet::surgery
