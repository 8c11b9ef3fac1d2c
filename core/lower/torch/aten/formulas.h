// What several families compute with.
#pragma once

#include "core/lower/torch/registry.h"

namespace circlet::torch {

/// The lowering of an operator that Circle has as it is, on `self`, or on `self` and `other`.
Lower unaryOperator(Opcode opcode);
Lower binaryOperator(Opcode opcode);
/// The lowering of a function of `self` alone.
Lower formula(Value (*function)(const Value&));

/// The type in which PyTorch compares these arguments, widened to one that Circle can compare.
TensorType commonType(Call& call, std::string_view a, std::string_view b);
/// `x` times the argument, which is 1 if it is left out.
Value scaledBy(Call& call, const Value& x, std::string_view factor);

Value square(const Value& x);
Value truncated(const Value& x);
Value power(const Value& base, double exponent);
// These keep their precision near 0.
Value logOnePlus(const Value& x);
Value expMinusOne(const Value& x);
/// log(1 + exp(x)), without overflow.
Value softplus(const Value& x);
Value softmax(const Value& x, std::int64_t axis);
Value anyOf(const Value& flags, const Axes& axes, bool keepDims);

/// With NumPy's rules for vectors and batches.
Value matmul(const Value& a, const Value& b);
/// `x` times the transposed `weight`, plus `bias` if there is one.
Value linear(const Value& x, const Value& weight, const Value& bias);

/// `x`, with `source` in the place of that slice of it.
Value replaceSlice(const Value& x, const Value& source, std::int64_t axis, const Size& start, const Size& end,
                   std::int64_t step = 1);
/// `x`, with the entries of `updates` along the axis written or added at the `positions`, a vector.
Value scatterAlong(const Value& x, std::int64_t axis, const Value& positions, const Value& updates,
                   bool accumulate);
/// Each entry along the axis, several times in a row.
Value repeatEach(const Value& x, std::int64_t axis, std::int64_t times);
/// The windows of `length` entries, `step` apart, in the place of the axis: [windows, length].
Value windowsOf(const Value& x, std::int64_t axis, std::int64_t length, std::int64_t step,
                std::int64_t dilation = 1);
/// The first argument, which ATen calls `self` or `input`, in the type that the result is computed in.
Value firstOperand(Call& call);
/// Calls `layer` on `x` with a batch dimension, which PyTorch lets a tensor of `unbatchedRank` go without.
Value withBatch(const Value& x, std::int64_t unbatchedRank, const std::function<Value(const Value&)>& layer);
/// The 2 of "max_pool2d".
std::int64_t spatialRankOf(const Call& call);

} // namespace circlet::torch
