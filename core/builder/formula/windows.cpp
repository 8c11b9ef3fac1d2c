#include "core/builder/formula/windows.h"

#include "core/base/text.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::formula {
namespace {

void complete(Shape& list, const char* name, std::int64_t spatialRank, std::int64_t usual,
              std::int64_t minimum) {
    if (list.empty()) {
        list.assign(spatialRank, usual);
    }
    const auto outOfRange = [minimum](std::int64_t value) { return value < minimum || value > INT32_MAX; };
    if (std::ssize(list) != spatialRank || std::any_of(list.begin(), list.end(), outOfRange)) {
        fail("the {} {} do not suit {}", name, formatList(list), counted(spatialRank, "spatial dimension"));
    }
}

} // namespace

Window completed(Window window, std::int64_t spatialRank) {
    complete(window.strides, "strides", spatialRank, 1, 1);
    complete(window.dilations, "dilations", spatialRank, 1, 1);
    complete(window.padBefore, "paddings", spatialRank, 0, -INT32_MAX);
    complete(window.padAfter, "paddings", spatialRank, 0, -INT32_MAX);
    return window;
}

Window withUnitHeight(Window window) {
    window.strides.insert(window.strides.begin(), 1);
    window.dilations.insert(window.dilations.begin(), 1);
    window.padBefore.insert(window.padBefore.begin(), 0);
    window.padAfter.insert(window.padAfter.begin(), 0);
    return window;
}

Value toChannelsLast(const Value& x, Layout layout) {
    return layout == Layout::ChannelsLast ? x : moveAxis(x, 1, -1);
}

Value fromChannelsLast(const Value& x, Layout layout) {
    return layout == Layout::ChannelsLast ? x : moveAxis(x, -1, 1);
}

bool padsLikeSame(const Shape& dims, const Shape& kernel, const Window& window) {
    bool pads = false;
    for (std::size_t i = 0; i < kernel.size(); ++i) {
        // With a stride of 1, the padding does not depend on the size.
        const std::int64_t size = dims[i + 1] == dynamicDim && window.strides[i] == 1 ? 1 : dims[i + 1];
        if (size == dynamicDim) {
            return false;
        }
        const WindowAxis same =
            windowAxis(Padding::SAME, size, kernel[i], window.strides[i], window.dilations[i]);
        const std::int64_t padded = size + window.padBefore[i] + window.padAfter[i];
        const WindowAxis valid =
            windowAxis(Padding::VALID, padded, kernel[i], window.strides[i], window.dilations[i]);
        // Padding at the end that no window reaches makes no difference.
        if (same.padBefore != window.padBefore[i] || same.output != valid.output) {
            return false;
        }
        pads = pads || window.padBefore[i] != 0 || window.padAfter[i] != 0;
    }
    return pads;
}

Value padSpatially(const Value& x, const Window& window, double value, build::PadMode mode) {
    PadOptions options{.before = window.padBefore, .after = window.padAfter, .mode = mode, .value = value};
    for (Shape* amounts : {&options.before, &options.after}) {
        amounts->insert(amounts->begin(), 0);
        amounts->push_back(0);
    }
    return pad(x, options);
}

} // namespace circlet::formula
