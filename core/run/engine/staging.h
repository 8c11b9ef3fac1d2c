#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

/// The entry's function, with its tensors converted to and from the form that it asks for. This is how
/// one function serves every element type, the quantised ones too.
std::unique_ptr<Kernel> stagedKernel(const KernelEntry& entry);

/// Quantised to 16 bits or fewer. Null is an omitted input.
bool isNarrowQuantized(const Value* value);

} // namespace circlet::run
