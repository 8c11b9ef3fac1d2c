#include "core/run/xnnpack/convolution_layout.h"

#include "core/base/checked.h"
#include "core/run/engine/convert.h"
#include "core/run/xnnpack/kernel.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// XNNPACK aborts on a factor below 2^-32, and refuses one from 256 on.
bool hasFitScales(const WeightedOperands& operands) {
    for (std::int64_t channel = 0; channel < operands.output.dim(-1); ++channel) {
        const float factor = rescalingFactor(operands, channel);
        if (!(factor > 0x1p-31F && factor < 255)) {
            return false;
        }
    }
    return true;
}

bool hasFitQuantization(const WeightedOperands& operands) {
    if (!operands.isQuantized() || operands.weights.type() != operands.input.type() ||
        (operands.bias != nullptr && operands.bias->type() != TensorType::INT32) || !hasFitScales(operands)) {
        return false;
    }
    const std::vector<std::int64_t>& zeros = operands.weights.quantization()->zeroPoint;
    return operands.weights.type() == TensorType::UINT8 ? isXnnpackType(operands.weights)
                                                        : std::ranges::count(zeros, 0) == std::ssize(zeros);
}

bool fitsIn31Bits(const Slide& slide) {
    return std::max({slide.input, slide.window * slide.dilation, slide.stride}) <= INT32_MAX;
}

void adopt(const Window& window, ConvolutionLayout& layout) {
    layout.batches = window.batches;
    layout.height = window.height;
    layout.width = window.width;
}

bool layOutConvolution(const KernelCall& call, const WeightedOperands& operands, ConvolutionLayout& layout) {
    const Value& filter = operands.weights;
    adopt(Window(call, operands.input, operands.output, {filter.dim(1), filter.dim(2)}), layout);
    layout.groups = layout.inputChannels / (call.opcode == Opcode::DEPTHWISE_CONV_2D ? 1 : filter.dim(3));
    return layout.groups > 0 && layout.inputChannels % layout.groups == 0 &&
           layout.outputChannels % layout.groups == 0;
}

bool layOutFullyConnected(const KernelCall& call, const WeightedOperands& operands,
                          ConvolutionLayout& layout) {
    layout.inputChannels = operands.weights.dim(-1);
    layout.width.input = operands.output.size() / layout.outputChannels;
    layout.width.output = layout.width.input;
    return call.options.integer("weights_format") == 0 &&
           operands.input.size() == layout.width.input * layout.inputChannels;
}

bool layOutTransposed(const KernelCall& call, const WeightedOperands& operands, ConvolutionLayout& layout) {
    const Value& filter = operands.weights;
    adopt(Window(call, operands.output, operands.input, {filter.dim(1), filter.dim(2)}), layout);
    for (Slide* slide : {&layout.height, &layout.width}) {
        slide->padAfter = std::max<std::int64_t>(-overhang(*slide), 0);
    }
    // XNNPACK computes each phase of the stride apart, and writes out of bounds if one has no output.
    const auto isFit = [](const Slide& slide) {
        return overhang(slide) < slide.stride && slide.input >= slide.stride;
    };
    return isFit(layout.height) && isFit(layout.width) &&
           (operands.input.type() == TensorType::FLOAT32 || isXnnpackType(filter));
}

} // namespace

std::int64_t ConvolutionLayout::work(const KernelCall& call) const {
    return checkedMultiply(call.output().size(), products()).value_or(INT64_MAX);
}

std::optional<ConvolutionLayout> convolutionLayout(const KernelCall& call) {
    const WeightedOperands operands(call);
    const Value* bias = operands.bias;
    const auto layOut = call.opcode == Opcode::FULLY_CONNECTED  ? layOutFullyConnected
                        : call.opcode == Opcode::TRANSPOSE_CONV ? layOutTransposed
                                                                : layOutConvolution;
    ConvolutionLayout layout{.inputChannels = operands.input.dim(-1),
                             .outputChannels = operands.output.dim(-1)};
    const bool isReal = operands.input.type() == TensorType::FLOAT32;
    if (!haveXnnpackType(operands.input, operands.output) || !operands.weights.constant ||
        (bias != nullptr && (!bias->constant || bias->size() != layout.outputChannels)) ||
        (!isReal && !hasFitQuantization(operands)) || !layOut(call, operands, layout) ||
        !fitsIn31Bits(layout.height) || !fitsIn31Bits(layout.width) ||
        operands.weights.size() != layout.products() * layout.outputChannels) {
        return std::nullopt;
    }
    return layout;
}

Value biasOf(const KernelCall& call) {
    const WeightedOperands operands(call);
    const bool isReal = operands.input.type() == TensorType::FLOAT32;
    Value bias(isReal ? TensorType::FLOAT32 : TensorType::INT32);
    bias.allocate({operands.output.dim(-1)}, call.budget());
    if (operands.bias == nullptr) {
        fillWithZero(bias);
    } else if (isReal) {
        convertValues(*operands.bias, bias, call.budget());
    } else {
        castValues(*operands.bias, bias);
    }
    return bias;
}

float rescalingFactor(const WeightedOperands& operands, std::int64_t channel) {
    return operands.input.scale() * operands.weightScale(channel) / operands.output.scale();
}

std::int64_t overhang(const Slide& slide) {
    return slide.input + slide.padBefore - (slide.output - 1) * slide.stride - slide.window;
}

} // namespace circlet::run
