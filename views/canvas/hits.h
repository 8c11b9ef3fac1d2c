// What a place in the scene stands for in the model.
#pragma once

#include "core/scene/pick.h"
#include "views/canvas/graph_view.h"

namespace circlet::canvas {

GraphHit hitOf(const scene::Scene& scene, const scene::Pick& pick);
/// What a click there selects.
std::vector<Object> objectsOf(const scene::Scene& scene, const scene::Pick& pick);
/// The row whose value is picked, if a click on it leads elsewhere; otherwise null.
const scene::Row* linkRowOf(const scene::Scene& scene, const scene::Pick& pick);

} // namespace circlet::canvas
