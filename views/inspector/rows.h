// Rows that several pages have.
#pragma once

#include "views/inspector/session.h"

namespace circlet::inspector {

inline QString tr(const char* text) {
    return QObject::tr(text);
}

Row textRow(const QString& label, std::string_view value);
/// A text that wraps.
Row factRow(const QString& label, std::string_view value);
Row fieldRow(const QString& label, std::string_view value, Commit commit);
/// For free text, which may hold any bytes: what cannot be typed is shown in quotes, with escapes.
Row stringRow(const Session& session, const QString& label, const std::string& value, const std::string& path,
              const std::string& flags = {});
Row flagRow(const QString& label, bool value, Commit commit);
/// A value that the enumeration lacks is listed too.
Row enumRow(const QString& label, const schema::Enum& enumeration, std::string_view value, Commit commit);
Row paragraphRow(const QString& key, const QString& text);
/// An empty field for what is to be added to a list.
Row newEntryRow(const QString& placeholder, Commit commit);
/// The two sides of "name = value", trimmed. Throws if there is no equals sign.
std::pair<std::string, std::string> splitAssignment(std::string_view text);
/// A link that does something.
Row actionRow(const QString& key, const QString& text, Callback run);
Row operatorLink(const Session& session, const QString& key, const QString& label, OpId id);
/// For any id: one that is omitted or dangles gives plain text. It tells the tensor's quantisation too.
Row tensorLink(Session& session, const QString& key, const QString& label, TensorId id);
/// Selects the tensor, and triggers the window's action with this id, which shows it in a panel.
Callback showTensor(Session& session, TensorId id, const QString& action);
/// Links to the tensor's readers, in the order of execution.
Rows readerRows(Session& session, const QString& list, TensorId id);

/// Appends rows as the details of the row with this key.
void appendNested(Rows& rows, const QString& parentKey, Rows nested);

/// Notes for the problems at an object, with their fixes.
Rows problemRows(Session& session, const Object& object);
/// The places of its errors, so that the fields concerned can be marked.
std::vector<Place> errorPlaces(const Session& session, const Object& object);

} // namespace circlet::inspector
