#pragma once

#include "core/base/progress.h"
#include "core/ops/diagnostic.h"

namespace circlet {

/// Reads every float or quantised constant once, a piece at a time. First come the warnings of
/// `checkWeights`, then notes on weights that are all zero or all alike, on dead channels, on outliers and on
/// denormals.
std::vector<Diagnostic> checkWeightHealth(const Model& model, const Progress& progress = {});

} // namespace circlet
