#pragma once

#include "core/ops/definition.h"

#include <array>

namespace circlet::scene {

/// 0xRRGGBB.
using Rgb = std::uint32_t;

/// `share` of the way from one colour to the other.
Rgb mix(Rgb from, Rgb to, double share);

/// The canvas's colours, from resources/themes/circlet.theme.
struct Palette {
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
    std::array<Rgb, familyCount> families{};

    Rgb of(Family family) const { return families[static_cast<std::size_t>(family)]; }
};

const Palette& paletteFor(bool dark);

} // namespace circlet::scene
