#include "core/scene/palette.h"

#include "core/base/error.h"

#include <charconv>
#include <cmath>

namespace circlet {
namespace embedded {
std::string_view themeFile();
}

namespace scene {
namespace {

/// In the order of `Family`.
constexpr std::array familyKeys{"convolution",  "matrix",        "pooling",   "activation", "arithmetic",
                                "logic",        "normalization", "reduction", "shape",      "indexing",
                                "quantization", "recurrent",     "control",   "collective", "other"};
static_assert(familyKeys.size() == familyCount);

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
    Palette palette{.canvas = color("canvas"),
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
                    .downstream = color("downstream")};
    for (int family = 0; family < familyCount; ++family) {
        palette.families[family] = color(std::string("family.") + familyKeys[family]);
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

const Palette& paletteFor(bool dark) {
    static const std::array palettes{readPalette(false), readPalette(true)};
    return palettes[dark ? 1 : 0];
}

} // namespace scene
} // namespace circlet
