#include "core/ops/geometry.h"

#include "core/base/checked.h"
#include "core/ops/inference.h"

#include <algorithm>

namespace circlet {
namespace {

/// One entry of a strided slice's three lists, with its bits of the masks.
struct SliceEntry {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    std::int64_t step = 1;
    bool fromStart = false;
    bool toEnd = false;
    bool endIsLength = false;
};

SliceAxis shrunkAxis(const SliceEntry& entry, std::int64_t size, std::size_t axis) {
    if (entry.begin == unknownValue || size < 0) {
        return {.count = 1};
    }
    const std::int64_t index = entry.fromStart ? 0 : entry.begin;
    if (index < -size || index >= size) {
        fail("index {} lies outside dimension {}, whose size is {}", index, axis, size);
    }
    return {.start = index < 0 ? index + size : index, .count = 1};
}

SliceAxis rangeAxis(const SliceEntry& entry, std::int64_t size) {
    if (size < 0 || entry.step == unknownValue || (!entry.fromStart && entry.begin == unknownValue) ||
        (!entry.toEnd && entry.end == unknownValue)) {
        return {.count = dynamicDim};
    }
    const bool forward = entry.step > 0;
    const std::int64_t lowest = forward ? 0 : -1;
    const std::int64_t highest = forward ? size : size - 1;
    const auto clamped = [&](std::int64_t index) {
        return std::clamp(index < 0 ? index + size : index, lowest, highest);
    };
    const std::int64_t first = forward ? lowest : highest;
    const std::int64_t last = forward ? highest : lowest;
    const std::int64_t start = entry.fromStart ? first : clamped(entry.begin);
    const std::int64_t end = entry.endIsLength ? checkedAdd(start, entry.end).value_or(size) : entry.end;
    const std::int64_t stop = entry.toEnd ? last : clamped(end);
    const std::int64_t distance = forward ? stop - start : start - stop;
    const std::int64_t count =
        distance > 0 ? divideRoundingUp(distance, forward ? entry.step : -entry.step) : 0;
    return {.start = count > 0 ? start : 0, .step = count > 1 ? entry.step : 1, .count = count};
}

class SliceMasks {
public:
    explicit SliceMasks(const Options& options) : options_(options) {}

    bool has(std::string_view mask, std::size_t entry) const {
        return entry < 32 && (options_.integer(mask) >> entry & 1) != 0;
    }
    bool isEllipsis(std::size_t entry) const { return has("ellipsis_mask", entry); }
    bool isNewAxis(std::size_t entry) const { return has("new_axis_mask", entry) && !isEllipsis(entry); }

    /// How many dimensions the ellipsis stands for.
    std::size_t unnamedDimensions(std::size_t entries, std::size_t rank) const {
        std::size_t ellipses = 0;
        std::size_t named = 0;
        for (std::size_t entry = 0; entry < entries; ++entry) {
            ellipses += isEllipsis(entry) ? 1 : 0;
            named += isEllipsis(entry) || isNewAxis(entry) ? 0 : 1;
        }
        if (ellipses > 1) {
            fail("ellipsis_mask has {} bits set, and there can be only one ellipsis", ellipses);
        }
        if (named > rank) {
            fail("it names {} dimensions, and the input has rank {}", named, rank);
        }
        return rank - named;
    }

private:
    const Options& options_;
};

void takeWhole(SliceGeometry& geometry, const Shape& input, std::size_t count) {
    for (; count > 0; --count) {
        const std::int64_t size = input[geometry.axes.size()];
        geometry.axes.push_back({.count = size, .output = std::ssize(geometry.output)});
        geometry.output.push_back(size);
    }
}

} // namespace

WindowAxis windowAxis(Padding padding, std::int64_t input, std::int64_t window, std::int64_t stride,
                      std::int64_t dilation) {
    if (input < 0) {
        return {.output = dynamicDim};
    }
    const std::int64_t extent = (window - 1) * dilation + 1;
    if (padding == Padding::VALID) {
        return {.output = input < extent ? 0 : (input - extent) / stride + 1};
    }
    const std::int64_t output = divideRoundingUp(input, stride);
    const std::int64_t total = std::max<std::int64_t>((output - 1) * stride + extent - input, 0);
    return {output, total / 2, total - total / 2};
}

Shape SliceGeometry::counts() const {
    Shape result;
    for (const SliceAxis& axis : axes) {
        result.push_back(axis.count);
    }
    return result;
}

Shape SliceGeometry::strides(const Shape& input) const {
    Shape result = stridesOf(input);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        result[axis] *= axes[axis].step;
    }
    return result;
}

std::int64_t SliceGeometry::offset(const Shape& input) const {
    const Shape dense = stridesOf(input);
    std::int64_t result = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        result += dense[axis] * axes[axis].start;
    }
    return result;
}

SliceGeometry stridedSliceGeometry(const Shape& input, std::span<const std::int64_t> begin,
                                   std::span<const std::int64_t> end, std::span<const std::int64_t> strides,
                                   const Options& options) {
    if (end.size() != begin.size() || strides.size() != begin.size()) {
        fail("begin, end and strides have {}, {} and {} entries", begin.size(), end.size(), strides.size());
    }
    const SliceMasks masks(options);
    const std::size_t unnamed = masks.unnamedDimensions(begin.size(), input.size());
    SliceGeometry geometry;
    for (std::size_t index = 0; index < begin.size(); ++index) {
        const std::size_t axis = geometry.axes.size();
        const SliceEntry entry{begin[index],
                               end[index],
                               strides[index],
                               masks.has("begin_mask", index),
                               masks.has("end_mask", index),
                               options.flag("offset")};
        if (masks.isEllipsis(index)) {
            takeWhole(geometry, input, unnamed);
        } else if (masks.isNewAxis(index)) {
            geometry.output.push_back(1);
        } else if (entry.step == 0) {
            fail("the stride of dimension {} is 0", axis);
        } else if (masks.has("shrink_axis_mask", index)) {
            geometry.axes.push_back(shrunkAxis(entry, input[axis], axis));
            geometry.axes.back().entry = static_cast<std::int64_t>(index);
        } else {
            geometry.axes.push_back(rangeAxis(entry, input[axis]));
            geometry.axes.back().entry = static_cast<std::int64_t>(index);
            geometry.axes.back().output = std::ssize(geometry.output);
            geometry.output.push_back(geometry.axes.back().count);
        }
    }
    takeWhole(geometry, input, input.size() - geometry.axes.size());
    return geometry;
}

Shape broadcastStrides(const Shape& from, const Shape& to) {
    Shape strides(to.size(), 0);
    std::int64_t stride = 1;
    for (std::size_t back = 1; back <= from.size(); ++back) {
        const std::int64_t size = from[from.size() - back];
        if (size == 1) {
            continue;
        }
        if (back > to.size() || size != to[to.size() - back]) {
            fail("shape {} does not broadcast to {}", formatShape(from), formatShape(to));
        }
        strides[to.size() - back] = stride;
        stride *= size;
    }
    return strides;
}

std::vector<bool> axisMask(std::span<const std::int64_t> axes, std::size_t rank) {
    std::vector<bool> mask(rank);
    for (const std::int64_t axis : axes) {
        const auto index = normalizedAxis(axis, rank);
        if (!index) {
            fail("axis {} is out of range for rank {}", axis, rank);
        }
        mask[static_cast<std::size_t>(*index)] = true;
    }
    return mask;
}

} // namespace circlet
