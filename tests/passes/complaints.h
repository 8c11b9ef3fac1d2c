#pragma once

#include "core/passes/passes.h"

namespace circlet::test {

/// Empty if no step was rolled back, a second run with these options finds nothing, and the interface stands.
std::string complaintAbout(const Model& model, const Optimization& result, OptimizeOptions options);

} // namespace circlet::test
