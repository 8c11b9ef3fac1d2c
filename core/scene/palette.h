#pragma once

#include "core/ops/definition.h"

#include <array>

namespace circlet::scene {

/// 0xRRGGBB.
using Rgb = std::uint32_t;

/// `share` of the way from one colour to the other.
Rgb mix(Rgb from, Rgb to, double share);

/// A colour for the light theme and one for the dark.
struct Hue {
    Rgb light = 0;
    Rgb dark = 0;

    /// By its name in resources/themes/circlet.theme: "class.float". Throws if there is none.
    static Hue named(std::string_view name);
    static Hue of(Family family);
};

/// Black or white, whichever reads better on it.
Rgb textColorOn(Rgb color);

/// The canvas's colours, from resources/themes/circlet.theme.
struct Palette {
    bool dark = false;
    Rgb canvas = 0;
    Rgb node = 0;
    Rgb nodeBorder = 0;
    Rgb headerText = 0;
    Rgb text = 0;
    Rgb mutedText = 0;
    Rgb edge = 0;
    Rgb edgeText = 0;
    Rgb group = 0;
    Rgb groupBorder = 0;
    Rgb raised = 0;
    Rgb accent = 0;
    Rgb selection = 0;
    Rgb error = 0;
    Rgb warning = 0;
    Rgb upstream = 0;
    Rgb downstream = 0;
    Rgb floatParts = 0;
    std::array<Rgb, familyCount> families{};
    std::array<Rgb, 4> heat{};

    Rgb of(Family family) const { return families[static_cast<std::size_t>(family)]; }
    Rgb of(Hue hue) const { return dark ? hue.dark : hue.light; }
    /// For a share of the largest amount.
    Rgb heatColor(double share) const;
};

const Palette& paletteFor(bool dark);

} // namespace circlet::scene
