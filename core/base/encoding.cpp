#include "core/base/encoding.h"

#include "core/base/checked.h"

#include <unicode/unistr.h>
#include <unicode/utf8.h>

namespace circlet {

std::string asUtf8(std::string_view text) {
    if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff")) {
        return std::string(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
    }
    std::string converted;
    // An odd last byte is a line end that a shell appended.
    icu::UnicodeString(text.data(), narrow<std::int32_t>(text.size() / 2 * 2), "UTF-16")
        .toUTF8String(converted);
    return converted;
}

Character firstCharacter(std::string_view text) {
    std::size_t bytes = 0;
    UChar32 codePoint = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion" // Within ICU's macro.
    U8_NEXT(text, bytes, text.size(), codePoint);
#pragma GCC diagnostic pop
    return codePoint < 0 ? Character() : Character{static_cast<char32_t>(codePoint), bytes};
}

void appendUtf8(std::string& text, char32_t codePoint) {
    icu::UnicodeString(static_cast<UChar32>(codePoint)).toUTF8String(text);
}

} // namespace circlet
