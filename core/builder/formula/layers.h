// Products, reductions and recurrence.
#pragma once

#include "core/builder/formula/slicing.h"
#include "core/builder/layers.h"

#include <functional>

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

/// The next state, the output first, from one entry of the sequence and the last state.
using RecurrentStep = std::function<Values(const Value& entry, const Values& state)>;
/// The outputs for a sequence [time, batch, features]; it leaves the last state. Entries and states keep a
/// first dimension of 1. Recurrence is unrolled because few runtimes have Circle's own operators for it.
Value unroll(const Value& sequence, bool backwards, Values& state, const RecurrentStep& step);
/// Equal parts of the last axis.
Values gatesOf(const Value& x, std::int64_t count);

} // namespace circlet::formula
