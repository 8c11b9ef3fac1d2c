#include "core/scene/text_measure.h"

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
    for (std::size_t i = 0; i < text.size(); ++i) {
        const auto byte = static_cast<unsigned char>(text[i]);
        if (byte < 0x80) {
            width += advances[byte];
        } else if ((byte & 0xfe) == 0xc2 && i + 1 < text.size()) {
            width += advances[(byte & 3) << 6 | (text[++i] & 0x3f)];
        } else if (text.substr(i).starts_with("⟨") || text.substr(i).starts_with("⟩")) {
            width += 1.2F * advances['('];
        } else if (byte >= 0xc0) {
            width += static_cast<float>(fontSize(style)) * (byte >= 0xf0 ? 1.3F : 1.05F);
        }
    }
    return width;
}

} // namespace circlet::scene
