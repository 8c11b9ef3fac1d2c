#pragma once

#include <QStringList>

class QWidget;

namespace circlet {

/// A modal question in plain text, kept for when something could be lost. Gives the position of the
/// chosen answer, or -1 for Cancel.
int ask(QWidget* parent, const QString& question, const QString& detail, const QStringList& answers);

/// Makes the field that has the focus hand over what was typed, as leaving it would.
void commitTyping();

} // namespace circlet
