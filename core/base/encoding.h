#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace circlet {

/// A text file's content without its byte order mark. UTF-16 that has one, as PowerShell writes it, is
/// converted.
std::string asUtf8(std::string_view text);

struct Character {
    /// Nothing for a byte that starts no valid sequence.
    std::optional<char32_t> codePoint;
    std::size_t bytes = 1;
};
/// Of UTF-8 that is not empty.
Character firstCharacter(std::string_view text);
std::size_t characterCount(std::string_view text);
void appendUtf8(std::string& text, char32_t codePoint);

/// Controls, line and paragraph separators, direction overrides, and the two that XML forbids.
inline bool disturbsDisplay(char32_t c) {
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xFFFE || c == 0xFFFF;
}

} // namespace circlet
