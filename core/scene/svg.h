#pragma once

#include "core/scene/painter.h"

namespace circlet::scene {

/// The whole scene as an `<svg>` element, on the palette's background.
std::string svgOf(const Scene& scene, const Palette& palette, const Looks& looks = {});

} // namespace circlet::scene
