// The last steps of a lowering.
#pragma once

#include "core/model/editor.h"

namespace circlet {

/// Removes every operator, tensor, buffer, code and subgraph that the main graph's outputs do not need.
/// Inputs and placeholders stay. Operators must be in execution order.
void dropUnused(Editor& editor);

/// Within each subgraph. Inputs and outputs get the first claim on a name.
void makeNamesUnique(Editor& editor);

} // namespace circlet
