#include "core/run/kernels/window.h"

#include "core/base/checked.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::run {
namespace {

Slide slideOf(const Options& options, const std::string& axis, std::int64_t input, std::int64_t window) {
    const std::string dilation = "dilation_" + axis + "_factor";
    Slide slide{.input = input,
                .window = window,
                .stride = options.integer("stride_" + axis),
                .dilation = options.has(dilation) ? options.integer(dilation) : 1};
    if (slide.stride < 1 || slide.dilation < 1 || window < 1) {
        fail("the window, its stride and its dilation must be positive");
    }
    const WindowAxis placed =
        windowAxis(options.choice<Padding>("padding"), input, window, slide.stride, slide.dilation);
    slide.padBefore = placed.padBefore;
    slide.padAfter = placed.padAfter;
    return slide;
}

} // namespace

std::int64_t Slide::tapsBefore(std::int64_t position, std::int64_t edge) const {
    return std::min(window,
                    divideRoundingUp(std::max<std::int64_t>(edge - source(position, 0), 0), dilation));
}

Window::Window(const KernelCall& call, const Value& wide, const Value& narrow, const Shape& size)
    : batches(wide.dim(0)), height(slideOf(call.options, "h", wide.dim(-3), size.at(size.size() - 2))),
      width(slideOf(call.options, "w", wide.dim(-2), size.back())) {
    if (size.size() == 3) {
        depth = slideOf(call.options, "d", wide.dim(1), size.front());
        depth.output = narrow.dim(1);
    }
    // TRANSPOSE_CONV is told its output's size, which need not be the one that its input suggests.
    height.output = narrow.dim(-3);
    width.output = narrow.dim(-2);
    requireSize(narrow, positionCount() * narrow.dim(-1), "the narrower side of the window");
}

void Window::tapsAt(std::int64_t position, std::vector<Tap>& taps) const {
    const std::int64_t x = position % width.output;
    const std::int64_t y = position / width.output % height.output;
    const std::int64_t plane = position / width.output / height.output;
    const std::int64_t z = plane % depth.output;
    const std::int64_t firstColumn = width.firstTap(x);
    const std::int64_t endColumn = width.endTap(x);
    taps.clear();
    for (std::int64_t layer = depth.firstTap(z); layer < depth.endTap(z); ++layer) {
        const std::int64_t sourcePlane = plane / depth.output * depth.input + depth.source(z, layer);
        for (std::int64_t row = height.firstTap(y); row < height.endTap(y); ++row) {
            const std::int64_t sourceRow = sourcePlane * height.input + height.source(y, row);
            for (std::int64_t column = firstColumn; column < endColumn; ++column) {
                taps.push_back({sourceRow * width.input + width.source(x, column),
                                (layer * height.window + row) * width.window + column});
            }
        }
    }
}

Window poolingWindow(const KernelCall& call) {
    return {call,
            call.input(),
            call.output(),
            {call.options.integer("filter_height"), call.options.integer("filter_width")}};
}

} // namespace circlet::run
