#pragma once

#include "core/scene/forest.h"
#include "core/scene/wiring.h"

namespace circlet::scene {

/// Adds groups for the norms, attention and MLPs of a transformer that no name has marked. `forest` holds the
/// groups that lie between the places `begin` and `end` of `order`, and none of them is cut.
void addLayerParts(Forest& forest, const Wiring& wiring, const std::vector<int>& order, int begin, int end);

} // namespace circlet::scene
