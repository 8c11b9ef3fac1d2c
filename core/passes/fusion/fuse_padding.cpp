//   x → PAD → VALID CONV_2D   ⇒   x → SAME CONV_2D

#include "core/ops/geometry.h"
#include "core/passes/pass_list.h"

#include <limits>

namespace circlet::passes {
namespace {

/// Whether the operator pads with the value that the window's own padding would have.
bool padsNeutrally(const Rewriter& rewriter, OpId pad, OpId window) {
    const auto value =
        rewriter.opcode(pad) == Opcode::PADV2 ? rewriter.uniformValue(rewriter.input(pad, 2)) : std::nullopt;
    if (rewriter.opcode(window) == Opcode::MAX_POOL_2D) {
        return value && *value <= std::numeric_limits<float>::lowest();
    }
    return rewriter.opcode(pad) == Opcode::PAD || value == 0.0;
}

struct SlidingAxis {
    std::int64_t size;
    std::int64_t window;
    std::int64_t stride;
    std::int64_t dilation;
};

SlidingAxis slidingAxisOf(const Rewriter& rewriter, OpId id, const Shape& input, bool vertical) {
    const Options& options = rewriter.options(id);
    const std::size_t axis = vertical ? 1 : 2;
    const std::int64_t stride = options.integer(vertical ? "stride_h" : "stride_w");
    if (rewriter.opcode(id) == Opcode::MAX_POOL_2D) {
        return {input[axis], options.integer(vertical ? "filter_height" : "filter_width"), stride, 1};
    }
    const Shape filter = rewriter.dims(rewriter.input(id, 1));
    return {input[axis], filter.size() == 4 ? filter[axis] : dynamicDim, stride,
            options.integer(vertical ? "dilation_h_factor" : "dilation_w_factor")};
}

/// The windows start at the same place and are as many. Padding at the end that none reaches is no matter.
bool equalsSame(SlidingAxis axis, std::int64_t before, std::int64_t after) {
    if (axis.window <= 0 || (axis.size == dynamicDim && axis.stride != 1)) {
        return false;
    }
    axis.size = axis.size == dynamicDim ? 1 : axis.size;
    const WindowAxis same = windowAxis(Padding::SAME, axis.size, axis.window, axis.stride, axis.dilation);
    const WindowAxis valid =
        windowAxis(Padding::VALID, axis.size + before + after, axis.window, axis.stride, axis.dilation);
    return same.padBefore == before && same.output == valid.output;
}

void fusePaddingAt(Rewriter& rewriter, OpId id) {
    if (!rewriter.is(id, {Opcode::CONV_2D, Opcode::DEPTHWISE_CONV_2D, Opcode::MAX_POOL_2D})) {
        return;
    }
    const OpId pad = rewriter.privateProducer(rewriter.input(id));
    if (!rewriter.is(pad, {Opcode::PAD, Opcode::PADV2}) ||
        rewriter.options(id).choice<Padding>("padding") != Padding::VALID ||
        !padsNeutrally(rewriter, pad, id) ||
        !rewriter.sameEncoding(rewriter.input(pad), rewriter.output(pad))) {
        return;
    }
    const Shape amounts = rewriter.integers(rewriter.input(pad, 1)).value_or(Shape());
    const Shape input = rewriter.dims(rewriter.input(pad));
    if (amounts.size() == 8 && input.size() == 4 && amounts[0] + amounts[1] + amounts[6] + amounts[7] == 0 &&
        equalsSame(slidingAxisOf(rewriter, id, input, true), amounts[2], amounts[3]) &&
        equalsSame(slidingAxisOf(rewriter, id, input, false), amounts[4], amounts[5])) {
        rewriter.note(pad, "becomes the SAME padding of " + rewriter.label(id));
        rewriter.setOption(id, "padding", Padding::SAME);
        rewriter.setInput(id, 0, rewriter.input(pad));
    }
}

} // namespace

constinit const Pass fusePadding{
    .name = "fuse-padding",
    .help = "Turns a PAD before a VALID convolution or pooling into SAME, where that is exactly equal",
    .group = PassGroup::Fusion,
    .pattern = fusePaddingAt};

} // namespace circlet::passes
