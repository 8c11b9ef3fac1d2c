// Moving elements about, for tensors whose sizes may be known only when the model runs.
#pragma once

#include "core/lower/tensors/value.h"

namespace circlet::lower {

/// A size or an index.
class Size {
public:
    Size(std::int64_t number = 0) : fixed_(number) {}
    /// From an integer scalar; fixed if that is a constant.
    explicit Size(const Value& scalar);

    bool isFixed() const { return !computed_; }
    bool is(std::int64_t number) const { return isFixed() && fixed_ == number; }
    /// Throws unless it is.
    std::int64_t fixed() const;
    /// A scalar in the subgraph of `near`.
    Value toValue(const Value& near, TensorType type = TensorType::INT32) const;

    friend Size operator+(const Size& a, const Size& b);
    friend Size operator*(const Size& a, const Size& b);

private:
    std::int64_t fixed_ = 0;
    Value computed_;
};

using Sizes = std::vector<Size>;

/// The end of a slice that has none.
inline constexpr std::int64_t openEnd = std::numeric_limits<std::int64_t>::max();

Size sizeOf(const Value& x, std::int64_t axis);
Sizes sizesOf(const Value& x);
Sizes sizesOf(const Shape& dims);
/// The sizes that these broadcast to.
Sizes commonSizes(const Values& values);
Size product(const Sizes& sizes);
/// `first`, and so on up to but not including `end`.
Axes axesFrom(std::int64_t first, std::int64_t end);

/// One size may be -1.
Value reshape(const Value& x, const Sizes& sizes);
/// Replaces the axes from `first` up to `end` by axes of these sizes.
Value regroup(const Value& x, std::int64_t first, std::int64_t end, const Sizes& sizes);
Value flatten(const Value& x);
Value unsqueeze(const Value& x, std::int64_t axis);
Value squeeze(const Value& x, const Axes& axes);
/// A vector, shaped to run along `axis` of a tensor of this rank.
Value alongAxis(const Value& vector, std::int64_t axis, std::int64_t rank);
Value broadcastTo(const Value& x, const Sizes& sizes);

Value permute(const Value& x, const Axes& order);
Value swapAxes(const Value& x, std::int64_t a, std::int64_t b);
Value moveAxes(const Value& x, const Axes& from, const Axes& to);

/// Parts that are empty along the axis are left out.
Value concat(const Values& parts, std::int64_t axis);
Value stack(const Values& parts, std::int64_t axis);
Values split(const Value& x, std::int64_t axis, const Sizes& lengths);
/// As in Python: bounds may be negative or out of range.
Value slice(const Value& x, std::int64_t axis, const Size& start, const Size& end, std::int64_t step = 1);

Value select(const Value& x, std::int64_t axis, const Size& index);
Value gather(const Value& x, std::int64_t axis, const Value& indices);

/// 0, 1, … as INT32.
Value iota(const Value& near, const Size& count);
/// Throws if a table of so many entries is too large to work out while lowering.
std::size_t tableSize(std::int64_t count);

Value reduce(Opcode opcode, const Value& x, const Axes& axes, bool keepDims);

} // namespace circlet::lower
