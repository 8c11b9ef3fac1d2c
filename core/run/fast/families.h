// Each of these files adds kernels that are tried before the reference ones.
#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

/// First, since XNNPACK would take some of these too.
void addEigenArrays(Registry& registry);
/// False in a build without it, where the next function adds nothing.
bool hasXnnpack();
void addXnnpackKernels(Registry& registry);
void addEigenProducts(Registry& registry);
void addLookupTables(Registry& registry);
/// Last, since they are for what the others decline.
void addKernelsThroughFloat(Registry& registry);

} // namespace circlet::run
