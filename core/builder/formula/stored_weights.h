// Weights that are stored as integers, and read through a DEQUANTIZE. Rearranging them rearranges the
// integers, so that a layer finds its weights right behind that operator.
#pragma once

#include "core/builder/formula/value.h"
#include "core/model/parts.h"

namespace circlet::formula {

/// A DEQUANTIZE of a new constant, which is named after the constant `source`.
Value dequantizedConstant(const Value& source, const Array& integers, Quantization quantization);
/// Whether its values are fixed: a constant, or stored weights, however they are rearranged.
bool isWeights(const Value& x);

// These two give no value unless `x` is stored weights whose scales can follow.
Value permutedWeights(const Value& x, const Axes& order);
Value reshapedWeights(const Value& x, const Shape& shape);

} // namespace circlet::formula
