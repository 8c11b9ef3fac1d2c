#pragma once

#include "core/scene/painter.h"

namespace circlet::scene {

/// Where the groups lie, whether or not the graph is folded by them. `drawing` is the scene's.
std::vector<Landmark> landmarksOf(const Scene& scene, const layout::Drawing& drawing);

/// Names the groups in sight, in letters that keep their size on the screen: at the left of `content`, or
/// above it.
void paintLandmarks(const Scene& scene, const View& view, const Rect& content, const Palette& palette,
                    Surface& surface);

} // namespace circlet::scene
