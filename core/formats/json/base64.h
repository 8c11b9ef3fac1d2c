#pragma once

#include <string>
#include <string_view>

namespace circlet::formats {

std::string toBase64(std::string_view bytes);
/// Throws an `Error` if it is not base64. The padding may be missing.
std::string fromBase64(std::string_view text);

} // namespace circlet::formats
