#include "core/base/encoding.h"

#include "core/base/text.h"

namespace circlet {
namespace {

std::string fromUtf16(std::string_view text, bool bigEndian) {
    const auto unitAt = [&](std::size_t position) -> char32_t {
        const auto first = static_cast<std::uint8_t>(text[position]);
        const auto second = static_cast<std::uint8_t>(text[position + 1]);
        return bigEndian ? first << 8 | second : second << 8 | first;
    };
    std::string converted;
    for (std::size_t position = 0; position + 1 < text.size(); position += 2) {
        char32_t character = unitAt(position);
        if ((character & 0xFC00) == 0xD800 && position + 3 < text.size() &&
            (unitAt(position + 2) & 0xFC00) == 0xDC00) {
            position += 2;
            character = 0x10000 + ((character & 0x3FF) << 10 | (unitAt(position) & 0x3FF));
        }
        appendUtf8(converted, character);
    }
    return converted;
}

} // namespace

std::string asUtf8(std::string_view text) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        return fromUtf16(text.substr(2), text[0] == '\xfe');
    }
    return std::string(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
}

} // namespace circlet
