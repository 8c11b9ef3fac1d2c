#pragma once

#include <string>
#include <string_view>

namespace circlet::formats {

std::string toBase64(std::string_view bytes);
/// Throws an `Error` at a character that does not belong.
std::string fromBase64(std::string_view text);

} // namespace circlet::formats
