#include "core/builder/formula/size.h"

#include "core/base/checked.h"
#include "core/base/text.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace circlet::formula {

Size::Size(const Value& scalar) {
    if (scalar.isConstant()) {
        fixed_ = scalar.values().integer(0);
    } else {
        source_ = cast(scalar, TensorType::INT32);
    }
}

std::int64_t Size::fixed() const {
    if (!isFixed()) {
        fail("it needs a size that is known only when the model runs");
    }
    return fixed_;
}

Value Size::toValue(const Value& near, TensorType type) const {
    if (!axis_) {
        return isFixed() ? near.constant(Array::ofIntegers(type, {}, {fixed_})) : cast(source_, type);
    }
    const Values inputs{shapeOf(source_, TensorType::INT32), source_.indices({*axis_}),
                        source_.indices({*axis_ + 1}), source_.indices({1})};
    return cast(emit(Opcode::STRIDED_SLICE, inputs, {{"shrink_axis_mask", 1}}), type);
}

Size operator+(const Size& a, const Size& b) {
    if (a.isFixed() && b.isFixed()) {
        return orOverflow(checkedAdd(a.fixed_, b.fixed_));
    }
    const Value& near = a.isFixed() ? b.source_ : a.source_;
    return a.is(0) ? b : b.is(0) ? a : Size(a.toValue(near) + b.toValue(near));
}

Size operator*(const Size& a, const Size& b) {
    if (a.isFixed() && b.isFixed()) {
        return orOverflow(checkedMultiply(a.fixed_, b.fixed_));
    }
    const Value& near = a.isFixed() ? b.source_ : a.source_;
    return a.is(1) ? b : b.is(1) ? a : Size(a.toValue(near) * b.toValue(near));
}

Size sizeOf(const Value& x, std::int64_t axis) {
    Size size = x.dim(axis);
    if (size.is(dynamicDim)) {
        size.source_ = x;
        size.axis_ = static_cast<int>(x.axis(axis));
    }
    return size;
}

Sizes sizesOf(const Value& x) {
    Sizes sizes;
    for (const std::int64_t axis : axesFrom(0, x.rank())) {
        sizes.push_back(sizeOf(x, axis));
    }
    return sizes;
}

Sizes sizesOf(const Shape& dims) {
    return {dims.begin(), dims.end()};
}

Sizes commonSizes(const Values& values) {
    Sizes common;
    for (const Value& value : values) {
        const Sizes sizes = sizesOf(value);
        common.insert(common.begin(), sizes.size() - std::min(sizes.size(), common.size()), 1);
        // PyTorch takes a symbolic size for one that is not 1.
        std::transform(sizes.rbegin(), sizes.rend(), common.rbegin(), common.rbegin(),
                       [](const Size& size, const Size& known) { return known.is(1) ? size : known; });
    }
    return common;
}

Size product(const Sizes& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

Size quotient(const Size& size, std::int64_t divisor) {
    if (divisor < 1) {
        fail("a size cannot be divided by {}", divisor);
    }
    if (size.isFixed() || divisor == 1) {
        return divisor == 1 ? size : size.fixed() / divisor;
    }
    return Size(binary(Opcode::FLOOR_DIV, size.toValue(size.source()), static_cast<double>(divisor)));
}

Axes axesFrom(std::int64_t first, std::int64_t end) {
    Axes axes(tableSize(std::max<std::int64_t>(end - first, 0)));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Value iota(const Value& near, const Size& count) {
    if (count.isFixed()) {
        return near.indices(axesFrom(0, count.fixed()));
    }
    return emit(Opcode::RANGE, {Size(0).toValue(near), count.toValue(near), Size(1).toValue(near)});
}

std::size_t tableSize(std::int64_t count) {
    constexpr std::int64_t maxEntries = std::int64_t{1} << 26;
    if (count < 0 || count > maxEntries) {
        fail("it needs a table of {} entries, and at most {} are made", formatCount(count),
             formatCount(maxEntries));
    }
    return static_cast<std::size_t>(count);
}

Shape knownSizes(const Sizes& sizes) {
    Shape dims;
    for (const Size& size : sizes) {
        dims.push_back(size.isFixed() ? size.fixed() : dynamicDim);
    }
    return dims;
}

Value vectorOf(const Value& near, const Sizes& sizes) {
    if (std::ranges::all_of(sizes, &Size::isFixed)) {
        return near.indices(knownSizes(sizes));
    }
    Values scalars;
    for (const Size& size : sizes) {
        scalars.push_back(size.toValue(near));
    }
    return emit(Opcode::PACK, scalars, {{"values_count", scalars.size()}, {"axis", 0}});
}

Value shapeOf(const Value& x, TensorType type) {
    return isStatic(x.dims()) ? x.constant(Array::ofIntegers(type, {x.rank()}, x.dims()))
                              : emit(Opcode::SHAPE, {x}, {{"out_type", type}});
}

} // namespace circlet::formula
