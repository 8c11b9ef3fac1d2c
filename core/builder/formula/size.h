// Sizes and indices that may be known only when the model runs.
#pragma once

#include "core/builder/formula/value.h"

namespace circlet::formula {

/// A size or an index. One that is a dimension of a tensor costs operators only where it is used.
class Size {
public:
    Size(std::int64_t number = 0) : fixed_(number) {}
    /// From an integer scalar; fixed if that is a constant.
    explicit Size(const Value& scalar);

    bool isFixed() const { return !source_; }
    bool is(std::int64_t number) const { return isFixed() && fixed_ == number; }
    /// Throws unless it is.
    std::int64_t fixed() const;
    /// A scalar in the subgraph of `near`.
    Value toValue(const Value& near, TensorType type = TensorType::INT32) const;
    /// Of one that is not fixed: the tensor whose dimension `axis` it is or, without an axis, that holds it.
    const Value& source() const { return source_; }
    std::optional<int> axis() const { return axis_; }

    friend Size sizeOf(const Value& x, std::int64_t axis);
    friend Size operator+(const Size& a, const Size& b);
    friend Size operator*(const Size& a, const Size& b);

private:
    std::int64_t fixed_ = 0;
    Value source_;
    std::optional<int> axis_;
};

using Sizes = std::vector<Size>;

Size sizeOf(const Value& x, std::int64_t axis);
Sizes sizesOf(const Value& x);
Sizes sizesOf(const Shape& dims);
/// The sizes that these broadcast to.
Sizes commonSizes(const Values& values);
Size product(const Sizes& sizes);
/// Rounded down.
Size quotient(const Size& size, std::int64_t divisor);
/// `dynamicDim` where a size is not fixed.
Shape knownSizes(const Sizes& sizes);
/// An INT32 vector, which is a constant if all are fixed.
Value vectorOf(const Value& near, const Sizes& sizes);
/// A constant if the shape is static.
Value shapeOf(const Value& x, TensorType type);

/// `first`, and so on up to but not including `end`.
Axes axesFrom(std::int64_t first, std::int64_t end);
/// 0, 1, … as INT32.
Value iota(const Value& near, const Size& count);
/// Throws if a table of so many entries is too large to work out in memory.
std::size_t tableSize(std::int64_t count);

} // namespace circlet::formula
