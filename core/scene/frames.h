#pragma once

#include "core/scene/scene.h"

namespace circlet::scene {

/// The frames of the open groups, around the drawing's boxes. `geometry` has its drawing and index.
std::vector<Frame> framesAround(const Scene& scene, const Geometry& geometry, const TextMeasure& measure);

} // namespace circlet::scene
