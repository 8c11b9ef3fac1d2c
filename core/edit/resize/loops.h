// What a WHILE holds of the old size: how often it goes round, and the constants that it starts from.
#pragma once

#include "core/edit/call.h"
#include "core/ops/resize/site.h"

namespace circlet::resize {

/// Before the new shapes enter the loop. Gives the dimensions of the first values that it changed, by slot.
Rewrite::BySlot<Dims> adaptLoop(EditCall& call, Site& site);
/// Afterwards: the body must give back what it takes.
void checkLoop(const Site& site);

} // namespace circlet::resize
