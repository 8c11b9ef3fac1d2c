// The real values that a tensor can have, as far as that follows from the model without a run.
#pragma once

#include "core/edit/quantized/encoding.h"

namespace circlet::quantized {

/// A constant's values, the ends of a grid, what a DEQUANTIZE gives, or a recorded minimum and maximum.
std::optional<Range> knownRange(const Model& model, TensorId id);
/// What the results of the operator cannot leave, whatever its inputs hold within their known ranges.
/// Nothing where such a bound is too loose to choose a scale by, as for a convolution.
std::optional<Range> resultRange(const Model& model, OpId id);

} // namespace circlet::quantized
