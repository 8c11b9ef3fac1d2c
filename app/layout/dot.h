#pragma once

#include "core/layout/task.h"

namespace circlet::layout {

/// Has Graphviz's dot rank, order and position the task's nodes. Throws an `Error` if it refuses.
Placement placeWithDot(const Task& task);

/// Does ahead of time what the first task would wait for.
void loadDot();

} // namespace circlet::layout
