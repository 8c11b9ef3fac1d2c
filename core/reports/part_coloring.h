#pragma once

#include "core/partition/partition.h"
#include "core/scene/coloring.h"

namespace circlet {

/// A colour for each back end. An operator's badge gives its part, and the bytes that leave the part there.
scene::Coloring coloringOf(const Partition& partition);
scene::Hue hueOfBackend(std::size_t backend);

} // namespace circlet
