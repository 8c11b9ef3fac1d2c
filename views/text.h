// Text from a model stays text: Qt takes a label or a tooltip for HTML if it looks like HTML.
#pragma once

#include <QString>

#include <string>
#include <string_view>

class QLabel;
class QWidget;

namespace circlet {

/// A name, as one `printable` line. The middle of a huge one is left out, as Qt would take seconds to lay it
/// out.
QString displayText(std::string_view text);
/// The same with nothing left out, for editing and copying.
QString wholeText(std::string_view text);
/// A message or help text: as `displayText`, but line breaks stay.
QString displayLines(std::string_view text);
/// For `setToolTip` and `Qt::ToolTipRole`: shows exactly this text, wrapped.
QString plainToolTip(const QString& text);
/// For menus, buttons and tabs, where `&` would mark a shortcut.
QString withoutMnemonics(const QString& text);
/// A label that never reads its text as HTML, and whose text can be selected and copied.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// The same, with word wrap.
QLabel* wrappedLabel(const QString& text = {}, QWidget* parent = nullptr);

/// File names are bytes.
std::string toPath(const QString& path);
QString fromPath(const std::string& path);

} // namespace circlet
