#pragma once

#include "core/edit/call.h"
#include "core/edit/resize/reshape_target.h"

namespace circlet::resize {

/// Rewrites the constants and options in which an operator holds the old size of its input. Throws an
/// `Error` with the reason if it cannot take the new one.
void adaptOperator(EditCall& call, OpId id, std::span<const Growth> growths);

} // namespace circlet::resize
