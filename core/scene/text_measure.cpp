#include "core/scene/text_measure.h"

#include "core/base/encoding.h"

namespace circlet::scene {
namespace {

float emsOf(char c) {
    const auto among = [c](std::string_view set) { return set.find(c) != std::string_view::npos; };
    if (among("iljI.,:;|' ")) {
        return 0.3F;
    }
    if (among("frt/()[]-")) {
        return 0.41F;
    }
    if (among("mwMW@%")) {
        return 0.95F;
    }
    if (c >= 'a' && c <= 'z') {
        return 0.61F;
    }
    return c >= '0' && c <= '9' ? 0.64F : 0.72F;
}

} // namespace

TextMeasure::TextMeasure() {
    for (const TextStyle style : textStyles) {
        const float em = static_cast<float>(fontSize(style)) * (style == TextStyle::Title ? 1.07F : 1);
        for (int c = 0; c < 256; ++c) {
            setAdvance(style, static_cast<unsigned char>(c), em * emsOf(static_cast<char>(c)));
        }
    }
}

float TextMeasure::widthOf(std::string_view text, TextStyle style) const {
    const auto& advances = advances_[static_cast<std::size_t>(style)];
    float width = 0;
    while (!text.empty()) {
        const auto first = static_cast<unsigned char>(text.front());
        const Character next = first < 0x80 ? Character{first} : firstCharacter(text);
        const char32_t character = next.codePoint.value_or(U'\uFFFD');
        if (character < advances.size()) {
            width += advances[character];
        } else if (character == U'⟨' || character == U'⟩') {
            width += 1.2F * advances['('];
        } else {
            width += static_cast<float>(fontSize(style)) * (character > 0xFFFF ? 1.3F : 1.05F);
        }
        text.remove_prefix(next.bytes);
    }
    return width;
}

} // namespace circlet::scene
