// Walks along the edges of a model. They end on cycles, and take ids that the model does not contain.
#pragma once

#include "core/model/object.h"

namespace circlet::scene {

enum class Direction : std::uint8_t { Upstream, Downstream };

/// The operators that the objects depend on, or that depend on them, the given operators among them. Sorted.
std::vector<OpId> reachable(const Model& model, const std::vector<Object>& objects, Direction direction);
/// The operators at most `radius` edges up or down from the objects, nearest first and at most `limit`.
/// Sorted, as `Settings::only` wants them.
std::vector<OpId> neighbourhood(const Model& model, const std::vector<Object>& objects, int radius = 2,
                                std::size_t limit = 200);

} // namespace circlet::scene
