// A scene as a picture of its own: with a background, a margin, and its legend at the left.
#pragma once

#include "core/scene/painter.h"

namespace circlet::scene {

Rect pageOf(const Scene& scene, const Looks& looks = {});
/// The part of the page that `view` shows.
void paintPage(const Scene& scene, const View& view, const Palette& palette, const Looks& looks,
               Surface& surface);

} // namespace circlet::scene
