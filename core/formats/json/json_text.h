#pragma once

#include <string>
#include <string_view>

namespace circlet::formats {

/// Without a byte order mark. Text that has UTF-16's, as PowerShell writes it, is converted.
std::string asUtf8(std::string_view text);

std::string toBase64(std::string_view bytes);
/// Throws an `Error` at a character that does not belong.
std::string fromBase64(std::string_view text);

} // namespace circlet::formats
