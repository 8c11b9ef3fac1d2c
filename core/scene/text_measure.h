#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace circlet::scene {

/// Only `Title` is bold.
enum class TextStyle : std::uint8_t { Title, Row, Label };
inline constexpr std::array textStyles{TextStyle::Title, TextStyle::Row, TextStyle::Label};

constexpr int fontSize(TextStyle style) {
    return 12 - static_cast<int>(style);
}

/// Widths of text from tables, so that any thread can measure a million labels.
class TextMeasure {
public:
    /// A little wider than the usual sans-serif fonts: for pictures that another program will show.
    TextMeasure();

    /// For Latin-1. Any other character counts as a full square.
    void setAdvance(TextStyle style, unsigned char character, float advance) {
        advances_[static_cast<std::size_t>(style)][character] = advance;
    }
    float widthOf(std::string_view text, TextStyle style) const;

private:
    std::array<std::array<float, 256>, textStyles.size()> advances_{};
};

/// For what is painted without a layout, such as badges.
inline const TextMeasure& usualMeasure() {
    static const TextMeasure measure;
    return measure;
}

} // namespace circlet::scene
