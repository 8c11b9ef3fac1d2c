#include "core/scene/palette.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace circlet {
namespace embedded {
std::string_view themeFile();
}

namespace scene {
namespace {

/// From the line "@name light dark", where one colour may serve both.
Rgb themeColor(std::string_view name, bool dark) {
    const std::string_view file = embedded::themeFile();
    const std::size_t start = file.find(fmt::format("\n@{} ", name));
    if (start == std::string_view::npos) {
        fail("the theme has no colour {}", name);
    }
    const std::string_view line = file.substr(start, file.find('\n', start + 1) - start);
    const std::string_view digits = line.substr((dark ? line.rfind('#') : line.find('#')) + 1);
    Rgb color = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), color, 16);
    return color;
}

Palette readPalette(bool dark) {
    const auto color = [dark](std::string_view name) { return themeColor(name, dark); };
    Palette palette{.dark = dark,
                    .canvas = color("canvas"),
                    .node = color("node"),
                    .nodeBorder = color("nodeBorder"),
                    .headerText = color("nodeHeaderText"),
                    .text = color("text"),
                    .mutedText = color("mutedText"),
                    .edge = color("edge"),
                    .edgeText = color("edgeText"),
                    .group = color("group"),
                    .groupBorder = color("groupBorder"),
                    .raised = color("raised"),
                    .accent = color("accent"),
                    .selection = color("selection"),
                    .error = color("error"),
                    .warning = color("warning"),
                    .upstream = color("upstream"),
                    .downstream = color("downstream"),
                    .floatParts = color("class.float"),
                    .heat = {color("heat0"), color("heat1"), color("heat2"), color("heat3")}};
    for (int family = 0; family < familyCount; ++family) {
        palette.families[family] = palette.of(Hue::of(static_cast<Family>(family)));
    }
    return palette;
}

} // namespace

Rgb mix(Rgb from, Rgb to, double share) {
    Rgb mixed = 0;
    for (const int shift : {0, 8, 16}) {
        mixed |= static_cast<Rgb>(std::lround(std::lerp(from >> shift & 0xffU, to >> shift & 0xffU, share)))
                 << shift;
    }
    return mixed;
}

Hue Hue::named(std::string_view name) {
    return {themeColor(name, false), themeColor(name, true)};
}

Hue Hue::of(Family family) {
    return named("family." + lowercased(nameOf(family)));
}

Rgb textColorOn(Rgb color) {
    const auto linear = [&](int shift) { return std::pow((color >> shift & 0xffU) / 255.0, 2.2); };
    return 0.2126 * linear(16) + 0.7152 * linear(8) + 0.0722 * linear(0) > 0.18 ? 0x000000 : 0xffffff;
}

/// A few operators often hold most of an amount: the root keeps the others apart.
Rgb Palette::heatColor(double share) const {
    const double place = (std::isfinite(share) ? std::sqrt(std::clamp(share, 0.0, 1.0)) : 1) *
                         static_cast<double>(heat.size() - 1);
    const std::size_t low = std::min(static_cast<std::size_t>(place), heat.size() - 2);
    return mix(heat[low], heat[low + 1], place - static_cast<double>(low));
}

const Palette& paletteFor(bool dark) {
    static const std::array palettes{readPalette(false), readPalette(true)};
    return palettes[dark ? 1 : 0];
}

} // namespace scene
} // namespace circlet
