// These start in the folder last used, and return an empty path if the person cancels.
#pragma once

#include <QString>

class QWidget;

namespace circlet {

QString askFileToOpen(QWidget* parent, const QString& title, const QString& filter);
/// A name without an ending gets that of the chosen filter.
QString askFileToSave(QWidget* parent, const QString& title, const QString& suggestedName,
                      const QString& filter);

} // namespace circlet
