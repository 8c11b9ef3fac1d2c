// What several families compute with.
#pragma once

#include "core/builder/formula/functions.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/layers.h"
#include "core/lower/torch/registry.h"

#include <functional>

namespace circlet::lower::torch {

/// The lowering of an operator that Circle has as it is, on `self`, or on `self` and `other`.
Lower unaryOperator(Opcode opcode);
Lower binaryOperator(Opcode opcode);
/// The lowering of a function of `self` alone.
Lower ofSelf(Value (*function)(const Value&));

/// The type in which PyTorch compares these arguments, widened to one that Circle can compare.
TensorType commonType(AtenCall& call, std::string_view a, std::string_view b);
/// `x` times the argument, which is 1 if it is left out.
Value scaledBy(AtenCall& call, const Value& x, std::string_view factor);

/// The first argument, which ATen calls `self` or `input`, in the type that the result is computed in.
Value firstOperand(AtenCall& call);
/// Calls `layer` on `x` with a batch dimension, which PyTorch lets a tensor of `unbatchedRank` go without.
Value withBatch(const Value& x, std::int64_t unbatchedRank, const std::function<Value(const Value&)>& layer);
/// The 2 of "max_pool2d".
std::int64_t spatialRankOf(const AtenCall& call);

} // namespace circlet::lower::torch
