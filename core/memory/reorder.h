#pragma once

#include "core/base/progress.h"
#include "core/model/editor.h"

namespace circlet {

struct Reordering {
    /// The live peak of the whole model. If the two are equal, nothing has moved.
    std::int64_t before = 0;
    std::int64_t after = 0;
};

/// Looks for an order of the operators with a lower live peak. Those with effects keep their order among
/// themselves. Throws as `timelineOf` does.
Reordering reorderForMemory(Editor& editor, const Progress& progress = {});

} // namespace circlet
