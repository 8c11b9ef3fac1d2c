#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/formula/slicing.h"

#include <algorithm>

namespace circlet::formula {
namespace {

using build::PadMode;
using build::PadOptions;

std::int64_t paddedIndex(PadMode mode, std::int64_t at, std::int64_t size) {
    if (mode == PadMode::Edge || size == 1) {
        return std::clamp<std::int64_t>(at, 0, size - 1);
    }
    const std::int64_t period = mode == PadMode::Wrap ? size : 2 * (size - 1);
    const std::int64_t phase = (at % period + period) % period;
    return phase < size ? phase : period - phase;
}

Value padByGathering(Value x, PadMode mode, const Shape& amounts) {
    for (const std::int64_t axis : axesFrom(0, x.rank())) {
        const std::int64_t before = amounts[2 * axis];
        const std::int64_t after = amounts[2 * axis + 1];
        if (before == 0 && after == 0) {
            continue;
        }
        const std::int64_t size = x.staticDim(axis);
        if (size == 0) {
            fail("dimension {} is empty, so it has no values to pad with", axis);
        }
        Axes sources = axesFrom(-before, size + after);
        std::ranges::for_each(sources, [&](std::int64_t& at) { at = paddedIndex(mode, at, size); });
        x = gather(x, axis, x.indices(sources));
    }
    return x;
}

/// `amounts` holds before and after for each dimension in turn, none of them negative.
Value grow(const Value& x, const Shape& amounts, const PadOptions& options) {
    const Shape dims = x.dims();
    bool mirrorFits = true;
    bool padsDynamic = false;
    for (std::size_t i = 0; i < amounts.size(); ++i) {
        mirrorFits = mirrorFits && (dims[i / 2] == dynamicDim || amounts[i] < dims[i / 2]);
        padsDynamic = padsDynamic || (dims[i / 2] == dynamicDim && amounts[i] > 0);
    }
    // ONE's importer takes a dynamic batch for 0 in a MIRROR_PAD.
    mirrorFits = mirrorFits && (isStatic(dims) || padsDynamic);
    if (options.mode != PadMode::Constant && (options.mode != PadMode::Reflect || !mirrorFits)) {
        return padByGathering(x, options.mode, amounts);
    }
    const Value paddings = x.constant(Array::ofIntegers(TensorType::INT32, {x.rank(), 2}, amounts));
    if (options.mode == PadMode::Reflect) {
        return emit(Opcode::MIRROR_PAD, {x, paddings}, {{"mode", MirrorPadMode::REFLECT}});
    }
    if (options.value == 0) {
        return emit(Opcode::PAD, {x, paddings});
    }
    return emit(Opcode::PADV2,
                {x, paddings, x.constant(Array::of<double>({1}, {options.value}).converted(x.type()))});
}

} // namespace

Value pad(const Value& x, const PadOptions& options) {
    const Shape dims = x.dims();
    if (options.before.size() != dims.size() || options.after.size() != dims.size()) {
        fail("padding {} and {} does not fit a tensor of rank {}", formatList(options.before),
             formatList(options.after), dims.size());
    }
    Shape amounts;
    std::vector<build::Range> crops;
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
    return slice(grows ? grow(x, amounts, options) : x, crops);
}

} // namespace circlet::formula
