#include "core/lower/tensors/shaping.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/shapes.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace circlet::lower {
namespace {

/// `dynamicDim` where a size is not fixed.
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

Value sliceAtComputedBounds(const Value& x, std::int64_t axis, const Size& start, const Size& end,
                            std::int64_t step) {
    const auto within32Bits = [](const Size& bound) {
        return bound.isFixed() ? Size(std::clamp<std::int64_t>(bound.fixed(), INT32_MIN, INT32_MAX)) : bound;
    };
    Sizes begins(x.rank(), 0);
    Sizes ends = begins;
    std::vector<std::int64_t> steps(x.rank(), 1);
    begins[axis] = within32Bits(start);
    ends[axis] = within32Bits(end);
    steps[axis] = step;
    std::int64_t otherAxes = 0;
    for (std::int64_t other = 0; other < std::min<std::int64_t>(x.rank(), 31); ++other) {
        otherAxes |= other == axis ? 0 : 1 << other;
    }
    return emit(Opcode::STRIDED_SLICE, {x, vectorOf(x, begins), vectorOf(x, ends), x.indices(steps)},
                {{"begin_mask", otherAxes}, {"end_mask", otherAxes}});
}

} // namespace

Size::Size(const Value& scalar) {
    if (scalar.isConstant()) {
        fixed_ = scalar.values().integer(0);
    } else {
        computed_ = cast(scalar, TensorType::INT32);
    }
}

std::int64_t Size::fixed() const {
    if (!isFixed()) {
        fail("it needs a size that is known only when the model runs");
    }
    return fixed_;
}

Value Size::toValue(const Value& near, TensorType type) const {
    return isFixed() ? near.constant(Array::ofIntegers(type, {}, {fixed_})) : cast(computed_, type);
}

Size operator+(const Size& a, const Size& b) {
    if (a.isFixed() && b.isFixed()) {
        return orOverflow(checkedAdd(a.fixed_, b.fixed_));
    }
    const Value& near = a.isFixed() ? b.computed_ : a.computed_;
    return a.is(0) ? b : b.is(0) ? a : Size(a.toValue(near) + b.toValue(near));
}

Size operator*(const Size& a, const Size& b) {
    if (a.isFixed() && b.isFixed()) {
        return orOverflow(checkedMultiply(a.fixed_, b.fixed_));
    }
    const Value& near = a.isFixed() ? b.computed_ : a.computed_;
    return a.is(1) ? b : b.is(1) ? a : Size(a.toValue(near) * b.toValue(near));
}

Size sizeOf(const Value& x, std::int64_t axis) {
    axis = x.axis(axis);
    if (x.dim(axis) != dynamicDim) {
        return x.dim(axis);
    }
    const Value shape = emit(Opcode::SHAPE, {x}, {{"out_type", TensorType::INT32}});
    return Size(emit(Opcode::STRIDED_SLICE, {shape, x.indices({axis}), x.indices({axis + 1}), x.indices({1})},
                     {{"shrink_axis_mask", 1}}));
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

Axes axesFrom(std::int64_t first, std::int64_t end) {
    Axes axes(tableSize(std::max<std::int64_t>(end - first, 0)));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

Value reshape(const Value& x, const Sizes& sizes) {
    const Shape dims = knownSizes(sizes);
    if (std::ranges::count(dims, dynamicDim) > 1) {
        return emit(Opcode::RESHAPE, {x, vectorOf(x, sizes)});
    }
    return dims == x.dims() ? x : x.with(build::reshape(x.builder(), x.id(), dims, true));
}

Value regroup(const Value& x, std::int64_t first, std::int64_t end, const Sizes& sizes) {
    Sizes all = sizesOf(x);
    if (first < 0 || first > end || end > std::ssize(all)) {
        fail("a tensor of rank {} has too few dimensions for it", all.size());
    }
    Sizes replacement = sizes;
    const Size total = product({all.begin() + first, all.begin() + end});
    if (sizes.size() == 1 && sizes[0].is(-1)) {
        if (end - first == 1) {
            return x;
        }
        replacement = {total};
    }
    all.insert(all.erase(all.begin() + first, all.begin() + end), replacement.begin(), replacement.end());
    return reshape(x, all);
}

Value flatten(const Value& x) {
    return reshape(x, {-1});
}

Value unsqueeze(const Value& x, std::int64_t axis) {
    return x.with(build::unsqueeze(x.builder(), x.id(), {axis}));
}

Value squeeze(const Value& x, const Axes& axes) {
    return axes.empty() || x.rank() == 0 ? x : x.with(build::squeeze(x.builder(), x.id(), axes));
}

Value alongAxis(const Value& vector, std::int64_t axis, std::int64_t rank) {
    Sizes sizes{-1};
    sizes.resize(std::max<std::int64_t>(rank - axis, 1), 1);
    return reshape(vector, sizes);
}

Value broadcastTo(const Value& x, const Sizes& sizes) {
    const Shape dims = knownSizes(sizes);
    if (isStatic(dims) && elementCount(dims) == elementCount(x.dims())) {
        return reshape(x, sizes);
    }
    return emit(Opcode::BROADCAST_TO, {x, vectorOf(x, sizes)});
}

Value permute(const Value& x, const Axes& order) {
    if (std::ssize(order) != x.rank()) {
        fail("{} is no order of {} dimensions", formatList(order), x.rank());
    }
    return x.with(build::transpose(x.builder(), x.id(), order));
}

Value swapAxes(const Value& x, std::int64_t a, std::int64_t b) {
    if (x.axis(a) == x.axis(b)) {
        return x;
    }
    Axes order = axesFrom(0, x.rank());
    std::swap(order[x.axis(a)], order[x.axis(b)]);
    return permute(x, order);
}

Value moveAxes(const Value& x, const Axes& from, const Axes& to) {
    if (from.size() != to.size()) {
        fail("{} dimensions cannot move to {} places", from.size(), to.size());
    }
    if (x.rank() == 0) {
        return x;
    }
    Axes order(x.rank(), -1);
    for (std::size_t index = 0; index < from.size(); ++index) {
        order[x.axis(to[index])] = x.axis(from[index]);
    }
    for (const std::int64_t axis : axesFrom(0, x.rank())) {
        const auto gap = std::ranges::find(order, -1);
        if (gap != order.end() && std::ranges::count(order, axis) == 0) {
            *gap = axis;
        }
    }
    return permute(x, order);
}

Value concat(const Values& parts, std::int64_t axis) {
    if (parts.empty()) {
        fail("it has no tensors to join");
    }
    return parts.front().with(build::concat(parts.front().builder(), idsOf(parts), axis));
}

Value stack(const Values& parts, std::int64_t axis) {
    Values raised;
    for (const Value& part : parts) {
        raised.push_back(unsqueeze(part, axis));
    }
    return concat(raised, axis);
}

Values split(const Value& x, std::int64_t axis, const Sizes& lengths) {
    const Shape fixed = knownSizes(lengths);
    if (fixed.size() > 1 && std::ranges::min(fixed) > 0) {
        return valuesOf(x.builder(), build::split(x.builder(), x.id(), axis, fixed));
    }
    Values parts;
    Size start = 0;
    for (const Size& length : lengths) {
        parts.push_back(slice(x, axis, start, start + length));
        start = start + length;
    }
    return parts;
}

Value slice(const Value& x, std::int64_t axis, const Size& start, const Size& end, std::int64_t step) {
    if (step < 1 || x.rank() == 0) {
        fail("a slice needs a positive step and a tensor with dimensions");
    }
    if (!start.isFixed() || !end.isFixed()) {
        return sliceAtComputedBounds(x, x.axis(axis), start, end, step);
    }
    return x.with(build::slice(x.builder(), x.id(), {{axis, start.fixed(), end.fixed(), step}}));
}

Value select(const Value& x, std::int64_t axis, const Size& index) {
    if (!index.isFixed()) {
        return gather(x, axis, binary(Opcode::FLOOR_MOD, index.toValue(x), sizeOf(x, axis).toValue(x)));
    }
    if (x.dim(axis) == 1) {
        return squeeze(x, {axis});
    }
    return gather(x, axis, (index.fixed() < 0 ? index + sizeOf(x, axis) : index).toValue(x));
}

Value gather(const Value& x, std::int64_t axis, const Value& indices) {
    return x.with(build::gather(x.builder(), x.id(), indices.id(), axis));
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

Value reduce(Opcode opcode, const Value& x, const Axes& axes, bool keepDims) {
    return x.rank() == 0 ? x : x.with(build::reduce(x.builder(), opcode, x.id(), axes, keepDims));
}

} // namespace circlet::lower
