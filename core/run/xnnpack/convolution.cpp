// Convolutions on XNNPACK. FULLY_CONNECTED goes as a 1×1 convolution, which is the same matrix product
// and the only form that takes a scale for each channel.
#include "core/base/checked.h"
#include "core/run/engine/convert.h"
#include "core/run/kernels/weighted.h"
#include "core/run/kernels/window.h"
#include "core/run/xnnpack/kernel.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// XNNPACK aborts on a factor below 2^-32, and refuses one from 256 on.
bool hasFitScales(const WeightedOperands& operands) {
    for (std::int64_t channel = 0; channel < operands.output.dim(-1); ++channel) {
        const float factor = operands.input.scale() * operands.weightScale(channel) / operands.output.scale();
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

struct Layout {
    std::int64_t batches = 1;
    Slide height;
    Slide width;
    std::int64_t groups = 1;
    std::int64_t inputChannels = 0;
    std::int64_t outputChannels = 0;

    std::size_t inputsOfGroup() const { return static_cast<std::size_t>(inputChannels / groups); }
    std::size_t outputsOfGroup() const { return static_cast<std::size_t>(outputChannels / groups); }
    /// For one element of the output.
    std::int64_t products() const { return height.window * width.window * (inputChannels / groups); }
    Shape filter() const { return {outputChannels, height.window, width.window, inputChannels / groups}; }
    Shape wideImage(std::int64_t channels) const { return {batches, height.input, width.input, channels}; }
    Shape narrowImage(std::int64_t channels) const {
        return {batches, height.output, width.output, channels};
    }
};

/// The constants are checked and converted here, and packed by XNNPACK.
class XnnpackWeighted : public XnnpackKernel {
protected:
    struct Constants {
        std::uint32_t weights;
        std::uint32_t bias;
    };

    /// False to decline.
    virtual bool layOut(const KernelCall& call, const WeightedOperands& operands) = 0;

    /// With a `channelAxis`, INT8 weights get a scale for each channel.
    Constants addConstants(const KernelCall& call, XnnpackGraph& graph, const Shape& filter,
                           std::optional<std::size_t> channelAxis) const {
        const WeightedOperands operands(call);
        const TensorType type = operands.input.type();
        const Value& weights = operands.weights.type() == type
                                   ? operands.weights
                                   : graph.keep(convertedTo(type, operands.weights, call.budget()));
        const Value& bias = graph.keep(biasOf(call, operands));
        if (type != TensorType::INT8 || !channelAxis) {
            return {graph.constant(weights, filter), graph.constant(bias, bias.shape())};
        }
        std::vector<float> scales = weights.quantization()->scale;
        scales.resize(static_cast<std::size_t>(layout.outputChannels), weights.scale());
        return {graph.constant(weights, filter, scales, *channelAxis),
                graph.constant(bias, bias.shape(), scales, 0)};
    }

    const Value& inputOf(const KernelCall& call) const {
        return rounded_.size() > 0 ? rounded_ : WeightedOperands(call).input;
    }

    Layout layout;

private:
    bool takes(const KernelCall& call) final {
        const WeightedOperands operands(call);
        const Value* bias = operands.bias;
        layout.inputChannels = operands.input.dim(-1);
        layout.outputChannels = operands.output.dim(-1);
        const bool isReal = operands.input.type() == TensorType::FLOAT32;
        if (!haveXnnpackType(operands.input, operands.output) || !operands.weights.constant ||
            (bias != nullptr && (!bias->constant || bias->size() != layout.outputChannels)) ||
            (!isReal && !hasFitQuantization(operands)) || !layOut(call, operands) ||
            !fitsIn31Bits(layout.height) || !fitsIn31Bits(layout.width) ||
            operands.weights.size() != layout.products() * layout.outputChannels) {
            return false;
        }
        if (operands.isHybrid()) {
            rounded_.allocate(operands.input.shape(), call.budget());
        }
        return true;
    }

    /// Zeros if the operator has none.
    Value biasOf(const KernelCall& call, const WeightedOperands& operands) const {
        const bool isReal = operands.input.type() == TensorType::FLOAT32;
        Value bias(isReal ? TensorType::FLOAT32 : TensorType::INT32);
        bias.allocate({layout.outputChannels}, call.budget());
        if (operands.bias == nullptr) {
            fillWithZero(bias);
        } else if (isReal) {
            convertValues(*operands.bias, bias, call.budget());
        } else {
            castValues(*operands.bias, bias);
        }
        return bias;
    }

    std::int64_t work(const KernelCall& call) const final {
        return checkedMultiply(call.output().size(), layout.products()).value_or(INT64_MAX);
    }
    std::uint64_t packedBytes(const KernelCall& call) const final {
        const WeightedOperands operands(call);
        return static_cast<std::uint64_t>(operands.weights.size()) * elementSize(operands.input.type());
    }
    void beforeRun(const KernelCall& call) final {
        if (rounded_.size() > 0) {
            roundHybridInput(call, rounded_);
        }
    }

    Value rounded_;
};

class XnnpackConvolution : public XnnpackWeighted {
    static bool isDepthwise(const KernelCall& call) { return call.opcode == Opcode::DEPTHWISE_CONV_2D; }

    bool layOut(const KernelCall& call, const WeightedOperands& operands) override {
        const Value& filter = operands.weights;
        const Window window(call, operands.input, operands.output, {filter.dim(1), filter.dim(2)});
        layout.batches = window.batches;
        layout.height = window.height;
        layout.width = window.width;
        layout.groups = isDepthwise(call) ? layout.inputChannels : layout.inputChannels / filter.dim(3);
        return layout.groups > 0 && layout.inputChannels % layout.groups == 0 &&
               layout.outputChannels % layout.groups == 0;
    }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const final {
        const Slide& height = layout.height;
        const Slide& width = layout.width;
        const std::uint32_t input = graph.input(inputOf(call), layout.wideImage(layout.inputChannels));
        const std::uint32_t output = graph.output(call.output(), layout.narrowImage(layout.outputChannels));
        const Constants constants =
            isDepthwise(call)
                ? addConstants(call, graph, {1, height.window, width.window, layout.outputChannels}, 3)
                : addConstants(call, graph, layout.filter(), 0);
        const Bounds<float> bounds = outputBounds(call);
        const auto defineBy = [&](auto function, auto... channels) {
            return function(graph.get(), narrow(height.padBefore), narrow(width.padAfter),
                            narrow(height.padAfter), narrow(width.padBefore), narrow(height.window),
                            narrow(width.window), narrow(height.stride), narrow(width.stride),
                            narrow(height.dilation), narrow(width.dilation), channels..., bounds.lowest,
                            bounds.highest, input, constants.weights, constants.bias, output, 0);
        };
        return isDepthwise(call) ? defineBy(xnn_define_depthwise_convolution_2d,
                                            narrow(layout.outputChannels / layout.groups),
                                            static_cast<std::size_t>(layout.groups))
                                 : defineBy(xnn_define_convolution_2d, narrow(layout.groups),
                                            layout.inputsOfGroup(), layout.outputsOfGroup());
    }
};

class XnnpackFullyConnected final : public XnnpackConvolution {
    bool layOut(const KernelCall& call, const WeightedOperands& operands) override {
        layout.inputChannels = operands.weights.dim(-1);
        layout.width.input = operands.output.size() / layout.outputChannels;
        layout.width.output = layout.width.input;
        return call.options.integer("weights_format") == 0 &&
               operands.input.size() == layout.width.input * layout.inputChannels;
    }
};

class XnnpackTransposedConvolution final : public XnnpackWeighted {
    /// How far the output reaches beyond what the input is spread over; negative if it is cut short.
    static std::int64_t overhang(const Slide& slide) {
        return slide.input + slide.padBefore - (slide.output - 1) * slide.stride - slide.window;
    }
    static std::uint32_t adjustment(const Slide& slide) {
        return static_cast<std::uint32_t>(std::max<std::int64_t>(overhang(slide), 0));
    }

    /// XNNPACK computes each phase of the stride apart, and writes out of bounds if one has no output.
    static bool isFit(const Slide& slide) {
        return overhang(slide) < slide.stride && slide.input >= slide.stride;
    }

    bool layOut(const KernelCall& call, const WeightedOperands& operands) override {
        const Window window(call, operands.output, operands.input,
                            {operands.weights.dim(1), operands.weights.dim(2)});
        layout.batches = window.batches;
        layout.height = window.height;
        layout.width = window.width;
        for (Slide* slide : {&layout.height, &layout.width}) {
            slide->padAfter = std::max<std::int64_t>(-overhang(*slide), 0);
        }
        return isFit(layout.height) && isFit(layout.width) &&
               (operands.input.type() == TensorType::FLOAT32 || isXnnpackType(operands.weights));
    }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        const Slide& height = layout.height;
        const Slide& width = layout.width;
        const std::uint32_t input = graph.input(inputOf(call), layout.narrowImage(layout.inputChannels));
        const std::uint32_t output = graph.output(call.output(), layout.wideImage(layout.outputChannels));
        const Constants constants = addConstants(call, graph, layout.filter(), std::nullopt);
        const Bounds<float> bounds = outputBounds(call);
        return xnn_define_deconvolution_2d(
            graph.get(), narrow(height.padBefore), narrow(width.padAfter), narrow(height.padAfter),
            narrow(width.padBefore), adjustment(height), adjustment(width), narrow(height.window),
            narrow(width.window), narrow(height.stride), narrow(width.stride), narrow(height.dilation),
            narrow(width.dilation), 1, layout.inputsOfGroup(), layout.outputsOfGroup(), bounds.lowest,
            bounds.highest, input, constants.weights, constants.bias, output, 0);
    }
};

} // namespace

void addXnnpackConvolutions(Registry& registry) {
    registry.addFast(Opcode::CONV_2D, makeKernel<XnnpackConvolution>);
    registry.addFast(Opcode::DEPTHWISE_CONV_2D, makeKernel<XnnpackConvolution>);
    registry.addFast(Opcode::FULLY_CONNECTED, makeKernel<XnnpackFullyConnected>);
    registry.addFast(Opcode::TRANSPOSE_CONV, makeKernel<XnnpackTransposedConvolution>);
}

} // namespace circlet::run
