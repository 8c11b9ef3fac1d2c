// Changing the shape of a tensor, and the order of its dimensions.
#pragma once

#include "core/builder/formula/size.h"

namespace circlet::formula {

/// One size may be -1.
Value reshape(const Value& x, Sizes sizes);
/// Replaces the axes from `first` up to `end` by axes of these sizes.
Value regroup(const Value& x, std::int64_t first, std::int64_t end, const Sizes& sizes);
Value flatten(const Value& x);
/// A matrix of the dimensions before `axis` by those from it on.
Value flattenAt(const Value& x, std::int64_t axis);
/// The axes are positions in the result.
Value unsqueezeAll(const Value& x, const Axes& axes);
Value unsqueeze(const Value& x, std::int64_t axis);
Value squeeze(const Value& x, const Axes& axes);
/// Without every dimension of size 1.
Value squeezeAll(const Value& x);
/// A vector, shaped to run along `axis` of a tensor of this rank.
Value alongAxis(const Value& vector, std::int64_t axis, std::int64_t rank);
/// A shape of ones but for `size` at `axis`.
Shape shapeAlong(std::int64_t axis, std::int64_t rank, std::int64_t size);
Value broadcastTo(const Value& x, const Sizes& sizes);
/// To the broadcast of its own sizes and these.
Value expand(const Value& x, const Sizes& sizes);

Value permute(const Value& x, Axes order);
/// With its dimensions in the opposite order.
Value transposed(const Value& x);
Value swapAxes(const Value& x, std::int64_t a, std::int64_t b);
Value moveAxes(const Value& x, const Axes& from, const Axes& to);
Value moveAxis(const Value& x, std::int64_t from, std::int64_t to);

/// Over no axes it is `x`.
Value reduce(Opcode opcode, const Value& x, const Axes& axes, bool keepDims);

} // namespace circlet::formula
