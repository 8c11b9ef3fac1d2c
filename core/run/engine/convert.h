// Conversions between the element types of values that have as many elements.
#pragma once

#include "core/run/engine/value.h"

namespace circlet::run {

/// As CAST does, whatever the quantisation: integers wrap, and floats are truncated and saturated.
void castValues(const Value& from, Value& to);
/// To FLOAT32, by the quantisation of `from`.
void dequantizeValues(const Value& from, Value& to);
/// From FLOAT32, by the quantisation of `to`, rounding halves away from zero and saturating.
void quantizeValues(const Value& from, Value& to);
/// Keeps the real values as nearly as it can: one of the three above, or both of the last two.
void convertValues(const Value& from, Value& to, Budget& budget);
/// A new value without quantisation, made by `convertValues`.
Value convertedTo(TensorType type, const Value& from, Budget& budget);

/// The stored numbers.
std::vector<std::int64_t> integersOf(const Value& value);
/// Into a value of any numeric type.
void storeIntegers(std::span<const std::int64_t> numbers, Value& to);
/// Gives every element the value that stands for 0.
void fillWithZero(Value& value);

} // namespace circlet::run
