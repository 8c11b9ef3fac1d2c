// Joining, cutting, padding and picking.
#pragma once

#include "core/builder/formula/shaping.h"
#include "core/builder/shapes.h"

namespace circlet::formula {

/// The end of a slice that has none.
inline constexpr std::int64_t openEnd = std::numeric_limits<std::int64_t>::max();

/// Parts that are empty along the axis, and empty vectors, are left out.
Value concat(const Values& parts, std::int64_t axis);
Value stack(const Values& parts, std::int64_t axis);
Values split(const Value& x, std::int64_t axis, const Sizes& lengths);
/// One SPLIT or SPLIT_V, whose lengths must add up to the size.
Values splitExactly(const Value& x, std::int64_t axis, const Shape& lengths);
/// If the size does not divide, the last piece is the smaller.
Values splitEvenly(const Value& x, std::int64_t axis, std::int64_t count);
/// The last of the pieces has whatever is left.
Values splitEvery(const Value& x, std::int64_t axis, const Size& length, std::int64_t count);

/// As in Python: bounds may be negative or out of range.
Value slice(const Value& x, std::int64_t axis, const Size& start, const Size& end, std::int64_t step = 1);
Value slice(const Value& x, const std::vector<build::Range>& ranges);
Value pad(const Value& x, const build::PadOptions& options);

Value select(const Value& x, std::int64_t axis, const Size& index);
/// Constant indices may count from the end.
Value gather(const Value& x, std::int64_t axis, const Value& indices);
/// Positions along an axis of this size, with the negative ones counted from its end.
Value wrapped(const Value& positions, const Size& size);

} // namespace circlet::formula
