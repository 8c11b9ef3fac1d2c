// Element-wise functions that Circle has no operator for, or none for every type.
#pragma once

#include "core/builder/formula/value.h"

namespace circlet::formula {

Value square(const Value& x);
Value power(const Value& base, double exponent);
Value signOf(const Value& x);
/// Towards 0.
Value truncated(const Value& x);
/// It has the sign of the dividend.
Value truncatedRemainder(const Value& a, const Value& b);
Value isNan(const Value& x);
/// Also true for the lowest float where an ADD or its like gives `x`: their kernels clamp infinity to that.
Value isMinusInfinity(const Value& x);
/// To the nearest FLOAT16 or BFLOAT16, as FLOAT32.
Value roundedTo(const Value& x, TensorType type);

// These two keep their precision near 0.
Value logOnePlus(const Value& x);
Value expMinusOne(const Value& x);

/// An approximation, within 1e-6.
Value errorFunctionOf(const Value& x);

Value tangent(const Value& x);
// These three need ATAN2, which ONE's importer lacks.
Value arcSine(const Value& x);
Value arcCosine(const Value& x);
Value arcTangent(const Value& x);
Value hyperbolicSine(const Value& x);
Value hyperbolicCosine(const Value& x);
Value areaSine(const Value& x);
Value areaCosine(const Value& x);
Value areaTangent(const Value& x);

Value relu(const Value& x);
/// Where the bounds cross, the upper one wins.
Value clipped(const Value& x, std::optional<double> low, std::optional<double> high);
/// scale * (x where it is positive, otherwise alpha * (exp(x * inputScale) - 1))
Value exponentialLinear(const Value& x, double alpha, double scale, double inputScale);
/// log(1 + exp(x)), without overflow.
Value softplus(const Value& x);
Value mish(const Value& x);

} // namespace circlet::formula
