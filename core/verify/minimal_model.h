#pragma once

#include "core/base/progress.h"
#include "core/ops/diagnostic.h"

namespace circlet {

/// The fewest operators that still show a problem which `verify` reported for this target, as a model of
/// their own. The result is verified to show it; if no part does, it is the whole model. Throws an `Error`
/// if the problem goes away with the weights.
Model smallestModelShowing(const Model& model, const Diagnostic& problem, Target target, bool withWeights,
                           const Progress& progress = {});

} // namespace circlet
