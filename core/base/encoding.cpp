// Only ICU's macros are used. Linking it would map 30 MiB of data at every start.
#include "core/base/encoding.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <array>

#pragma GCC diagnostic ignored "-Wconversion" // Within those macros.

namespace circlet {

std::string asUtf8(std::string_view text) {
    const bool bigEndian = text.starts_with("\xfe\xff");
    if (!bigEndian && !text.starts_with("\xff\xfe")) {
        return std::string(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
    }
    // An odd last byte is a line end that a shell appended.
    std::u16string units;
    for (std::size_t at = 2; at + 1 < text.size(); at += 2) {
        const auto byte = [&](bool second) { return static_cast<std::uint8_t>(text[second ? at + 1 : at]); };
        units += static_cast<char16_t>(byte(!bigEndian) << 8 | byte(bigEndian));
    }
    std::string converted;
    for (std::size_t at = 0; at < units.size();) {
        UChar32 codePoint = 0;
        U16_NEXT(units, at, units.size(), codePoint);
        appendUtf8(converted, static_cast<char32_t>(codePoint));
    }
    return converted;
}

Character firstCharacter(std::string_view text) {
    std::size_t bytes = 0;
    UChar32 codePoint = 0;
    U8_NEXT(text, bytes, text.size(), codePoint); // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
    return codePoint < 0 ? Character() : Character{static_cast<char32_t>(codePoint), bytes};
}

std::size_t characterCount(std::string_view text) {
    std::size_t count = 0;
    for (; !text.empty(); text.remove_prefix(firstCharacter(text).bytes)) {
        ++count;
    }
    return count;
}

void appendUtf8(std::string& text, char32_t codePoint) {
    std::array<char, U8_MAX_LENGTH> bytes{};
    std::size_t length = 0;
    U8_APPEND_UNSAFE(bytes, length, codePoint);
    text.append(bytes.data(), length);
}

} // namespace circlet
