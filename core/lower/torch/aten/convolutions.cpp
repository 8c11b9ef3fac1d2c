#include "core/builder/formula/images.h"
#include "core/lower/torch/aten/formulas.h"

#include <algorithm>
#include <functional>

namespace circlet::lower::torch {
namespace {

using build::Layout;

/// `padding` is a list of amounts, or the word "valid" or "same".
build::Window convolutionWindow(AtenCall& call, const Value& weight, Layout layout) {
    const std::int64_t rank = weight.rank() - 2;
    build::Window window{.strides = call.perDimension("stride", rank, 1),
                         .dilations = call.perDimension("dilation", rank, 1),
                         .layout = layout};
    if (!call.has("padding") || call.require("padding").kind != Argument::Kind::String) {
        window.padBefore = window.padAfter = call.perDimension("padding", rank, 0);
    } else if (call.text("padding") == "same") {
        if (std::ranges::count(window.strides, 1) != rank) {
            call.refuse("padding", "needs a stride of 1");
        }
        const std::int64_t firstSpatial = layout == Layout::ChannelsFirst ? 2 : 1;
        for (const std::int64_t axis : axesFrom(0, rank)) {
            const std::int64_t total = (weight.staticDim(firstSpatial + axis) - 1) * window.dilations[axis];
            window.padBefore.push_back(total / 2);
            window.padAfter.push_back(total - total / 2);
        }
    } else if (call.text("padding") != "valid") {
        call.refuse("padding");
    }
    return window;
}

Value convolve(AtenCall& call, Layout layout, bool transposed) {
    const Value weight = call.operand("weight");
    const Value bias = call.optionalOperand("bias");
    const build::Window window = convolutionWindow(call, weight, layout);
    const Shape outputPadding = call.perDimension("output_padding", weight.rank() - 2, 0);
    const std::int64_t groups = call.integer("groups", 1);
    // These choose among cuDNN's algorithms.
    call.ignore({"benchmark", "deterministic", "allow_tf32"});
    return withBatch(firstOperand(call), weight.rank() - 1, [&](const Value& x) {
        const std::int64_t channelAxis = layout == Layout::ChannelsFirst ? 1 : -1;
        if (!transposed && x.staticDim(channelAxis) != weight.dim(channelAxis) * groups) {
            call.refuse("groups", "does not fit the channels of input and weight");
        }
        return transposed ? convTransposed(x, weight, bias, {window, outputPadding, groups})
                          : convolution(x, weight, bias, window);
    });
}

} // namespace

Value firstOperand(AtenCall& call) {
    const std::vector<NamedArgument>& inputs = call.node().inputs;
    return call.operand(inputs.empty() ? std::string_view("self") : inputs.front().name);
}

Value withBatch(const Value& x, std::int64_t unbatchedRank, const std::function<Value(const Value&)>& layer) {
    return x.rank() == unbatchedRank ? squeeze(layer(unsqueeze(x, 0)), {0}) : layer(x);
}

std::int64_t spatialRankOf(const AtenCall& call) {
    const std::string_view name = operatorName(call.node().target);
    return name.at(name.find_first_of("123")) - '0';
}

void addConvolutions(Registry& registry) {
    registry.add("conv1d conv2d conv3d convolution _convolution", [](AtenCall& call) {
        return convolve(call, Layout::ChannelsFirst, call.flag("transposed"));
    });
    registry.add("conv_transpose1d conv_transpose2d conv_transpose3d",
                 [](AtenCall& call) { return convolve(call, Layout::ChannelsFirst, true); });
    registry.add("circle_custom.conv2d",
                 [](AtenCall& call) { return convolve(call, Layout::ChannelsLast, false); });
}

} // namespace circlet::lower::torch
