#include "core/builder/formula/slicing.h"

#include "core/base/checked.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::formula {
namespace {

using build::Range;

/// ONE's importer infers the shape of STRIDED_SLICE up to this rank.
constexpr int stridedSliceRankLimit = 5;

SliceAxis resolveRange(const Range& range, std::int64_t size) {
    const bool forward = range.step > 0;
    const auto place = [&](std::int64_t bound) {
        return std::min(std::max<std::int64_t>(bound < 0 ? bound + size : bound, forward ? 0 : -1),
                        forward ? size : size - 1);
    };
    const std::int64_t start = place(range.start);
    const std::int64_t distance = forward ? place(range.end) - start : start - place(range.end);
    const std::int64_t count = distance <= 0 ? 0 : divideRoundingUp(distance, std::abs(range.step));
    return {.start = count == 0 ? 0 : start, .step = count <= 1 ? 1 : range.step, .count = count};
}

/// One for each dimension, with steps that fit in 32 bits.
std::vector<Range> rangesByAxis(const Value& x, const std::vector<Range>& ranges) {
    std::vector<Range> all(x.rank());
    std::vector<bool> seen(all.size());
    for (const Range& range : ranges) {
        const std::int64_t axis = x.properAxis(range.axis);
        if (seen[axis] || range.step == 0) {
            fail("a slice {} axis {}", seen[axis] ? "repeats" : "has a step of 0 along", axis);
        }
        seen[axis] = true;
        all[axis] = range;
        all[axis].step = std::clamp<std::int64_t>(range.step, -INT32_MAX, INT32_MAX);
    }
    return all;
}

bool takesAll(const Range& range, std::int64_t size) {
    if (size == dynamicDim) {
        return range.start == 0 && range.end >= INT32_MAX && range.step == 1;
    }
    const SliceAxis taken = resolveRange(range, size);
    return taken.count == size && taken.step == 1;
}

Value stridedSlice(const Value& x, const std::vector<Range>& ranges) {
    const Shape dims = x.dims();
    Shape begin;
    Shape end;
    Shape steps;
    std::int64_t endMask = 0;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        Range range = ranges[axis];
        bool toTheEnd = range.step > 0 ? range.end >= INT32_MAX : range.end <= -INT32_MAX;
        if (dims[axis] != dynamicDim) {
            const SliceAxis taken = resolveRange(range, dims[axis]);
            range = {.start = taken.start, .end = taken.start + taken.count * taken.step, .step = taken.step};
            toTheEnd = range.end < 0 || range.end > dims[axis];
        }
        begin.push_back(std::clamp<std::int64_t>(range.start, -INT32_MAX, INT32_MAX));
        end.push_back(toTheEnd ? 0 : std::clamp<std::int64_t>(range.end, -INT32_MAX, INT32_MAX));
        steps.push_back(range.step);
        endMask |= toTheEnd ? std::int64_t{1} << std::min<std::size_t>(axis, 32) : 0;
    }
    return emit(Opcode::STRIDED_SLICE, {x, x.indices(begin), x.indices(end), x.indices(steps)},
                {{"end_mask", endMask}});
}

Value staticSlice(Value x, const std::vector<Range>& ranges) {
    const Shape dims = x.dims();
    const bool isEmpty = !std::ranges::equal(ranges, dims, [](const Range& range, std::int64_t size) {
        return resolveRange(range, size).count > 0;
    });
    Shape begin;
    Shape counts;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
        const SliceAxis taken = resolveRange(ranges[axis], dims[axis]);
        // ONE's quantiser gives a SLICE a scale of its own, which no kernel heeds.
        if ((taken.step != 1 || (isFloat(x.type()) && !isEmpty)) &&
            std::ssize(dims) <= stridedSliceRankLimit) {
            return stridedSlice(x, ranges);
        }
        if (taken.step != 1) {
            Axes picked = axesFrom(0, taken.count);
            std::ranges::for_each(picked, [&](std::int64_t& i) { i = taken.start + i * taken.step; });
            x = gather(x, axis, x.indices(picked));
        }
        begin.push_back(taken.step == 1 ? taken.start : 0);
        counts.push_back(taken.count);
    }
    return counts == x.dims() ? x : emit(Opcode::SLICE, {x, x.indices(begin), x.indices(counts)});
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

Value concat(const Values& parts, std::int64_t axis) {
    if (parts.empty()) {
        fail("there is nothing to concatenate");
    }
    Values kept = parts;
    std::erase_if(kept, [&](const Value& part) {
        return part.dims() == Shape{0} || part.dim(part.properAxis(axis)) == 0;
    });
    if (kept.empty()) {
        return *std::ranges::max_element(parts, {}, &Value::rank);
    }
    return kept.size() == 1 ? kept[0] : emit(Opcode::CONCATENATION, kept, {{"axis", kept[0].axis(axis)}});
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
        return splitExactly(x, axis, fixed);
    }
    Values parts;
    Size start = 0;
    for (const Size& length : lengths) {
        parts.push_back(slice(x, axis, start, start + length));
        start = start + length;
    }
    return parts;
}

Values splitExactly(const Value& x, std::int64_t axis, const Shape& lengths) {
    const Value along = Size(x.properAxis(axis)).toValue(x);
    const std::vector<NamedValue> options{{"num_splits", lengths.size()}};
    const bool even = !lengths.empty() && std::ranges::count(lengths, lengths[0]) == std::ssize(lengths) &&
                      checkedMultiply(lengths[0], std::ssize(lengths)) == x.dim(axis);
    if (even && lengths.size() == 1) {
        return {x};
    }
    return even ? emitAll(Opcode::SPLIT, {along, x}, options)
                : emitAll(Opcode::SPLIT_V, {x, x.indices(lengths), along}, options);
}

Values splitEvenly(const Value& x, std::int64_t axis, std::int64_t count) {
    if (count < 1) {
        fail("a tensor cannot be split into {} pieces", count);
    }
    Shape lengths(tableSize(count));
    const std::int64_t size = x.dim(axis);
    if (size == dynamicDim) {
        return splitEvery(x, axis, quotient(sizeOf(x, axis) + (count - 1), count), count);
    }
    const std::int64_t piece = divideRoundingUp(size, count);
    for (std::int64_t i = 0; i < count; ++i) {
        lengths[i] = std::clamp<std::int64_t>(size - i * piece, 0, piece);
    }
    return splitExactly(x, axis, lengths);
}

Values splitEvery(const Value& x, std::int64_t axis, const Size& length, std::int64_t count) {
    Values parts;
    for (const std::int64_t part : axesFrom(0, count)) {
        parts.push_back(
            slice(x, axis, part == 0 ? 0 : length * part, part == count - 1 ? openEnd : length * (part + 1)));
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
    return slice(x, {{axis, start.fixed(), end.fixed(), step}});
}

Value slice(const Value& x, const std::vector<Range>& ranges) {
    const std::vector<Range> all = rangesByAxis(x, ranges);
    if (std::ranges::equal(all, x.dims(), takesAll)) {
        return x;
    }
    return isStatic(x.dims()) ? staticSlice(x, all) : stridedSlice(x, all);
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
    const std::int64_t along = x.properAxis(axis);
    return emit(Opcode::GATHER, {x, indices.isConstant() ? wrapped(indices, sizeOf(x, along)) : indices},
                {{"axis", along}});
}

Value wrapped(const Value& positions, const Size& size) {
    std::optional<Array> values = positions.plainValues();
    bool negative = !values;
    for (std::int64_t i = 0; values && i < values->size(); ++i) {
        const std::int64_t index = values->integer(i);
        if (size.isFixed() && (index < -size.fixed() || index >= size.fixed())) {
            fail("the index {} is out of range for a dimension of {}", index, size.fixed());
        }
        negative = negative || index < 0;
        if (index < 0 && size.isFixed()) {
            values->setInteger(i, index + size.fixed());
        }
    }
    if (!negative) {
        return positions;
    }
    return values && size.isFixed()
               ? positions.constant(*values)
               : binary(Opcode::FLOOR_MOD, positions, size.toValue(positions, positions.type()));
}

} // namespace circlet::formula
