// Products and reductions.
#pragma once

#include "core/builder/formula/slicing.h"
#include "core/builder/layers.h"

namespace circlet::formula {

/// As `build::matmul`: of floats or quantised integers.
Value matrixProduct(const Value& left, const Value& right, const build::MatmulOptions& options);
/// `a` times `b` or its transposition, with NumPy's rules for vectors and batches, plus `addend` if there is
/// one.
Value multiply(const Value& a, const Value& b, bool transposed, const Value& addend);
Value matmul(const Value& a, const Value& b);
/// With weights that are [out, in].
Value linear(const Value& x, const Value& weight, const Value& bias);

Value softmax(const Value& x, std::int64_t axis);
Value logSoftmax(const Value& x, std::int64_t axis);
Value logSumExp(const Value& x, const Axes& axes, bool keepDims);
Value anyOf(const Value& flags, const Axes& axes, bool keepDims);
/// ARG_MAX or ARG_MIN, as INT64.
Value locate(Opcode opcode, const Value& x, std::int64_t axis);
/// The first `count` entries in order, and where they were. Equal entries keep their order.
Values ranked(const Value& x, std::int64_t axis, const Size& count, bool descending);

/// `slopes` broadcast to `x`.
Value prelu(const Value& x, const Value& slopes);
/// Equal parts of the last axis.
Values gatesOf(const Value& x, std::int64_t count);

} // namespace circlet::formula
