#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace circlet {

/// A text file's content without its byte order mark. UTF-16 that has one, as PowerShell writes it, is
/// converted.
std::string asUtf8(std::string_view text);

/// Of one valid sequence.
inline char32_t decodeUtf8(std::string_view sequence) {
    const auto lead = static_cast<std::uint8_t>(sequence[0]);
    char32_t codePoint = sequence.size() == 1 ? lead : lead & (0xFFU >> (sequence.size() + 1));
    for (const char byte : sequence.substr(1)) {
        codePoint = codePoint << 6 | (byte & 0x3F);
    }
    return codePoint;
}

/// Controls, line and paragraph separators, direction overrides, and the two that XML forbids.
inline bool disturbsDisplay(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

} // namespace circlet
