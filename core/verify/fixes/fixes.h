#pragma once

#include "core/ops/diagnostic.h"

namespace circlet::verifier {

/// The safe one first, if there is one. They go by the diagnostic's ids, so they can be had afresh for a
/// model that other fixes have renumbered since.
std::vector<Fix> fixesFor(const Model& model, Target target, const Diagnostic& diagnostic);

} // namespace circlet::verifier
