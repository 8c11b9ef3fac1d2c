#include "core/run/engine/convert.h"
#include "core/run/kernels/weighted.h"
#include "core/run/xnnpack/convolution_layout.h"
#include "core/run/xnnpack/kernel.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// The constants are converted here, and packed by XNNPACK.
class XnnpackWeighted : public XnnpackKernel {
protected:
    struct Constants {
        std::uint32_t weights;
        std::uint32_t bias;
    };

    /// With a `channelAxis`, INT8 weights get a scale for each channel.
    Constants addConstants(const KernelCall& call, XnnpackGraph& graph, const Shape& filter,
                           std::optional<std::size_t> channelAxis) const {
        const WeightedOperands operands(call);
        const TensorType type = operands.input.type();
        const Value& weights = operands.weights.type() == type
                                   ? operands.weights
                                   : graph.keep(convertedTo(type, operands.weights, call.budget()));
        const Value& bias = graph.keep(biasOf(call));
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

    ConvolutionLayout layout;

private:
    bool takes(const KernelCall& call) final {
        const WeightedOperands operands(call);
        const std::optional<ConvolutionLayout> found = convolutionLayout(call);
        if (!found) {
            return false;
        }
        layout = *found;
        if (operands.isHybrid()) {
            rounded_.allocate(operands.input.shape(), call.budget());
        }
        return true;
    }

    std::int64_t work(const KernelCall& call) const final { return layout.work(call); }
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

class XnnpackConvolution final : public XnnpackWeighted {
    static bool isDepthwise(const KernelCall& call) { return call.opcode == Opcode::DEPTHWISE_CONV_2D; }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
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

class XnnpackTransposedConvolution final : public XnnpackWeighted {
    static std::uint32_t adjustment(const Slide& slide) {
        return static_cast<std::uint32_t>(std::max<std::int64_t>(overhang(slide), 0));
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
    registry.addFast(Opcode::FULLY_CONNECTED, makeKernel<XnnpackConvolution>);
    registry.addFast(Opcode::TRANSPOSE_CONV, makeKernel<XnnpackTransposedConvolution>);
}

} // namespace circlet::run
