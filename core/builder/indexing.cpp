// The part of shapes.h that joins, cuts, pads, picks and reduces.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/composite.h"
#include "core/builder/elementwise.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::build {
namespace {

/// ONE's importer infers the shape of STRIDED_SLICE up to this rank.
constexpr int stridedSliceRankLimit = 5;
/// Index tables are built in memory; no real padding or tensor side comes near this.
constexpr std::int64_t indexTableLimit = 1 << 26;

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
std::vector<Range> rangesByAxis(const Builder& b, TensorId x, const std::vector<Range>& ranges) {
    std::vector<Range> all(b.rank(x));
    std::vector<bool> seen(all.size());
    for (const Range& range : ranges) {
        const int axis = axisOf(b, x, range.axis);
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

TensorId stridedSlice(Builder& b, TensorId x, const std::vector<Range>& ranges) {
    const Shape dims = b.dims(x);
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
    return b.add(Opcode::STRIDED_SLICE, {x, b.integers(begin), b.integers(end), b.integers(steps)},
                 {{"end_mask", endMask}});
}

template <class IndexAt>
TensorId gatherAlong(Builder& b, TensorId x, int axis, std::int64_t count, IndexAt&& indexAt) {
    if (count > indexTableLimit) {
        fail("a dimension of {} elements is too long to list", count);
    }
    Shape indices(count);
    for (std::int64_t i = 0; i < count; ++i) {
        indices[i] = indexAt(i);
    }
    return gather(b, x, b.integers(indices), axis);
}

TensorId staticSlice(Builder& b, TensorId x, const std::vector<Range>& ranges) {
    const Shape dims = b.dims(x);
    Shape begin;
    Shape counts;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
        const SliceAxis taken = resolveRange(ranges[axis], dims[axis]);
        if (taken.step != 1 && std::ssize(dims) <= stridedSliceRankLimit) {
            return stridedSlice(b, x, ranges);
        }
        if (taken.step != 1) {
            x = gatherAlong(b, x, axis, taken.count,
                            [&](std::int64_t i) { return taken.start + i * taken.step; });
        }
        begin.push_back(taken.step == 1 ? taken.start : 0);
        counts.push_back(taken.count);
    }
    return counts == b.dims(x) ? x : b.add(Opcode::SLICE, {x, b.integers(begin), b.integers(counts)});
}

std::int64_t paddedIndex(PadMode mode, std::int64_t at, std::int64_t size) {
    if (mode == PadMode::Edge || size == 1) {
        return std::clamp<std::int64_t>(at, 0, size - 1);
    }
    const std::int64_t period = mode == PadMode::Wrap ? size : 2 * (size - 1);
    const std::int64_t phase = (at % period + period) % period;
    return phase < size ? phase : period - phase;
}

TensorId padByGathering(Builder& b, TensorId x, PadMode mode, const Shape& amounts) {
    for (int axis = 0; axis < b.rank(x); ++axis) {
        const std::int64_t before = amounts[2 * static_cast<std::size_t>(axis)];
        const std::int64_t after = amounts[2 * static_cast<std::size_t>(axis) + 1];
        if (before == 0 && after == 0) {
            continue;
        }
        const std::int64_t size = staticSize(b, x, axis, "this kind of padding");
        if (size == 0) {
            fail("dimension {} is empty, so it has no values to pad with", axis);
        }
        x = gatherAlong(b, x, axis, before + size + after,
                        [&](std::int64_t i) { return paddedIndex(mode, i - before, size); });
    }
    return x;
}

/// `amounts` holds before and after for each dimension in turn, none of them negative.
TensorId grow(Builder& b, TensorId x, const Shape& amounts, const PadOptions& options) {
    const Shape dims = b.dims(x);
    bool mirrorFits = true;
    for (std::size_t i = 0; i < amounts.size(); ++i) {
        mirrorFits = mirrorFits && (dims[i / 2] == dynamicDim || amounts[i] < dims[i / 2]);
    }
    if (options.mode != PadMode::Constant && (options.mode != PadMode::Reflect || !mirrorFits)) {
        return padByGathering(b, x, options.mode, amounts);
    }
    const TensorId paddings =
        b.constant(Array::ofIntegers(TensorType::INT32, {std::ssize(dims), 2}, amounts));
    if (options.mode == PadMode::Reflect) {
        return b.add(Opcode::MIRROR_PAD, {x, paddings}, {{"mode", MirrorPadMode::REFLECT}});
    }
    if (options.value == 0) {
        return b.add(Opcode::PAD, {x, paddings});
    }
    return b.add(Opcode::PADV2,
                 {x, paddings, b.constant(Array::of<double>({1}, {options.value}).converted(b.type(x)))});
}

} // namespace

TensorId concat(Builder& b, const std::vector<TensorId>& inputs, std::int64_t axis, TensorId output) {
    const Delivery deliver(b, output);
    if (inputs.empty()) {
        fail("there is nothing to concatenate");
    }
    std::vector<TensorId> kept;
    for (const TensorId input : inputs) {
        if (const Shape dims = b.dims(input); dims != Shape{0} && dims[axisOf(b, input, axis)] != 0) {
            kept.push_back(input);
        }
    }
    if (kept.empty()) {
        return deliver(*std::max_element(inputs.begin(), inputs.end(),
                                         [&](TensorId x, TensorId y) { return b.rank(x) < b.rank(y); }));
    }
    return deliver(kept.size() == 1
                       ? kept[0]
                       : b.add(Opcode::CONCATENATION, kept, {{"axis", axisOf(b, kept[0], axis)}}));
}

std::vector<TensorId> split(Builder& b, TensorId x, std::int64_t axis, const Shape& sizes,
                            const std::vector<TensorId>& outputs) {
    const int along = axisOf(b, x, axis);
    const TensorId axisTensor = b.scalar(TensorType::INT32, along);
    const std::vector<NamedValue> options{{"num_splits", sizes.size()}};
    const bool even = !sizes.empty() &&
                      std::count(sizes.begin(), sizes.end(), sizes[0]) == std::ssize(sizes) &&
                      checkedMultiply(sizes[0], std::ssize(sizes)) == b.dims(x)[along];
    if (even && sizes.size() == 1 && outputs.empty()) {
        return {x};
    }
    return even ? b.addMany(Opcode::SPLIT, {axisTensor, x}, options, outputs)
                : b.addMany(Opcode::SPLIT_V, {x, b.integers(sizes), axisTensor}, options, outputs);
}

std::vector<TensorId> splitEvenly(Builder& b, TensorId x, std::int64_t axis, std::int64_t count,
                                  const std::vector<TensorId>& outputs) {
    const int along = axisOf(b, x, axis);
    const std::int64_t size = b.dims(x)[along];
    if (count < 1 || count > indexTableLimit) {
        fail("a tensor cannot be split into {} pieces", count);
    }
    if (size == dynamicDim) {
        return b.addMany(Opcode::SPLIT, {b.scalar(TensorType::INT32, along), x}, {{"num_splits", count}},
                         outputs);
    }
    const std::int64_t piece = divideRoundingUp(size, count);
    Shape sizes;
    for (std::int64_t i = 0; i < count; ++i) {
        sizes.push_back(std::clamp<std::int64_t>(size - i * piece, 0, piece));
    }
    return split(b, x, axis, sizes, outputs);
}

TensorId slice(Builder& b, TensorId x, const std::vector<Range>& ranges, TensorId output) {
    const Delivery deliver(b, output);
    const Shape dims = b.dims(x);
    const std::vector<Range> all = rangesByAxis(b, x, ranges);
    if (std::equal(all.begin(), all.end(), dims.begin(), takesAll)) {
        return deliver(x);
    }
    return deliver(isStatic(dims) ? staticSlice(b, x, all) : stridedSlice(b, x, all));
}

TensorId pad(Builder& b, TensorId x, const PadOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const Shape dims = b.dims(x);
    if (options.before.size() != dims.size() || options.after.size() != dims.size()) {
        fail("padding {} and {} does not fit a tensor of rank {}", formatList(options.before),
             formatList(options.after), dims.size());
    }
    Shape amounts;
    std::vector<Range> crops;
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
        const std::int64_t before = narrow<std::int32_t>(options.before[axis]);
        const std::int64_t after = narrow<std::int32_t>(options.after[axis]);
        if (dims[axis] != dynamicDim && dims[axis] + before + after < 0) {
            fail("padding of {} and {} takes more than the {} elements of dimension {}", before, after,
                 dims[axis], axis);
        }
        amounts.insert(amounts.end(), {std::max<std::int64_t>(before, 0), std::max<std::int64_t>(after, 0)});
        crops.push_back({.axis = axis,
                         .start = std::max<std::int64_t>(-before, 0),
                         .end = after < 0 ? after : INT64_MAX});
    }
    const bool grows =
        std::any_of(amounts.begin(), amounts.end(), [](std::int64_t amount) { return amount > 0; });
    // Cropping comes last, since it may cut into the padding of the other side.
    return deliver(slice(b, grows ? grow(b, x, amounts, options) : x, crops));
}

TensorId wrapIndices(Builder& b, TensorId indices, TensorId x, std::int64_t axis) {
    const Size size = sizesOf(b, x)[axisOf(b, x, axis)];
    auto values = constantOf(b, indices);
    bool negative = !values;
    for (std::int64_t i = 0; values && i < values->size(); ++i) {
        const std::int64_t index = values->integer(i);
        if (size.value != dynamicDim && (index < -size.value || index >= size.value)) {
            fail("index {} lies outside a dimension of size {}", index, size.value);
        }
        negative = negative || index < 0;
        if (index < 0 && size.value != dynamicDim) {
            values->setInteger(i, index + size.value);
        }
    }
    if (!negative) {
        return indices;
    }
    if (values && size.value != dynamicDim) {
        return b.constant(*values);
    }
    return b.add(Opcode::FLOOR_MOD,
                 {indices, cast(b, reshapeTo(b, sizesTensor(b, {size}), {}), b.type(indices))});
}

TensorId gather(Builder& b, TensorId x, TensorId indices, std::int64_t axis, TensorId output) {
    const TensorId plain = b.model().isConstant(indices) ? wrapIndices(b, indices, x, axis) : indices;
    return b.add(Opcode::GATHER, {x, plain}, {{"axis", axisOf(b, x, axis)}}, output);
}

TensorId gatherElements(Builder& b, TensorId x, TensorId indices, std::int64_t axis, TensorId output) {
    const Shape dims = b.dims(x);
    const Shape picked = b.dims(indices);
    const int along = axisOf(b, x, axis);
    bool fits = picked.size() == dims.size() && elementCount(dims) && elementCount(picked);
    for (int i = 0; fits && i < std::ssize(dims); ++i) {
        fits = i == along || picked[i] <= dims[i];
    }
    if (!fits) {
        fail("elements cannot be gathered from {} by indices of shape {}", formatShape(dims),
             formatShape(picked));
    }
    // An element's flat position is its index along the axis, plus a constant for each other coordinate.
    const Shape strides = stridesOf(dims);
    const TensorType type = b.type(indices);
    const TensorId plain = b.model().isConstant(indices) ? wrapIndices(b, indices, x, along) : indices;
    TensorId positions = affine(b, plain, static_cast<double>(strides[along]));
    for (int i = 0; i < std::ssize(dims); ++i) {
        if (i != along && picked[i] > 1) {
            Array offsets(type, alongAxis(b.rank(x), i, picked[i]));
            for (std::int64_t at = 0; at < picked[i]; ++at) {
                offsets.setInteger(at, at * strides[i]);
            }
            positions = add(b, positions, b.constant(offsets));
        }
    }
    return gather(b, reshape(b, x, {-1}), positions, 0, output);
}

TensorId reduce(Builder& b, Opcode opcode, TensorId x, const std::optional<Axes>& axes, bool keepDims,
                TensorId output) {
    const std::vector<bool> reduced = axisMask(axes.value_or(axisRange(0, b.rank(x))), b.rank(x));
    Axes listed;
    for (int axis = 0; axis < b.rank(x); ++axis) {
        if (reduced[axis]) {
            listed.push_back(axis);
        }
    }
    return listed.empty() ? identity(b, x, output)
                          : b.add(opcode, {x, b.integers(listed)}, {{"keep_dims", keepDims}}, output);
}

TensorId reduceMean(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims, TensorId output) {
    return reduce(b, Opcode::MEAN, x, axes, keepDims, output);
}

TensorId reduceSum(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims, TensorId output) {
    return reduce(b, Opcode::SUM, x, axes, keepDims, output);
}

} // namespace circlet::build
