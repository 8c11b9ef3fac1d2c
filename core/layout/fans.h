#pragma once

#include "core/layout/task.h"

#include <functional>

namespace circlet::layout {

/// Places each connected part of the task's boxes with `placeBranch`, and sets them side by side in the
/// order of their ports. Bundles that only pass take the left side.
Placement placeAsFan(const Task& task, const std::function<Placement(const Task&)>& placeBranch);

} // namespace circlet::layout
