// Float operators that XNNPACK lacks, or is slow at, on Eigen's arrays.
#include "core/run/fast/families.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/weighted.h"
#include "core/run/kernels/window.h"

#include <unsupported/Eigen/SpecialFunctions>

#include <algorithm>
#include <numbers>

namespace circlet::run {
namespace {

using Floats = Eigen::Map<Eigen::ArrayXf>;

class EigenKernel : public Kernel {
public:
    std::string_view library() const override { return "Eigen"; }

protected:
    static bool isAllFloat(const KernelCall& call) {
        const auto isFit = [](const Value* value) {
            return value == nullptr || (value->type() == TensorType::FLOAT32 && value->size() > 0);
        };
        return std::ranges::all_of(call.inputs, isFit) && std::ranges::all_of(call.outputs, isFit);
    }
};

/// Eigen's approximations are for finite numbers.
class EigenActivation final : public EigenKernel {
public:
    bool prepare(const KernelCall& call) override {
        isApproximate_ = call.opcode == Opcode::GELU && call.options.flag("approximate");
        return isAllFloat(call);
    }

    void invoke(const KernelCall& call) override {
        call.output().knownFinite = isAllFinite(call.input());
        if (!call.output().knownFinite) {
            prepareReferenceKernel(call)->invoke(call);
            return;
        }
        const Floats x(call.input().data<float>(), call.input().size());
        Floats y(call.output().data<float>(), x.size());
        // Further down, GELU is 0 to a float's precision, and x would only magnify the rounding of the other
        // factor.
        const auto half = x.max(-6.0F) * 0.5F;
        if (call.opcode == Opcode::TANH) {
            y = x.tanh();
        } else if (isApproximate_) {
            y = half * (1 + (std::sqrt(2 / std::numbers::pi_v<float>) * x * (1 + 0.044715F * x * x)).tanh());
        } else {
            y = half * (1 + (x * (1 / std::numbers::sqrt2_v<float>)).erf());
        }
    }

private:
    bool isApproximate_ = false;
};

/// XNNPACK takes a longer window as one convolution for each channel, which is twenty times slower.
class EigenDepthwiseConvolution final : public EigenKernel {
public:
    bool prepare(const KernelCall& call) override {
        constexpr std::int64_t mostTapsOfXnnpack = 25;
        const WeightedOperands operands(call);
        const std::int64_t channels = operands.output.dim(-1);
        window_.emplace(call, operands.input, operands.output,
                        Shape{operands.weights.dim(1), operands.weights.dim(2)});
        return isAllFloat(call) && (window_->tapCount() > mostTapsOfXnnpack || !hasXnnpack()) &&
               operands.input.dim(-1) == channels &&
               operands.weights.size() == window_->tapCount() * channels &&
               (operands.bias == nullptr || operands.bias->size() == channels);
    }

    void invoke(const KernelCall& call) override {
        const WeightedOperands operands(call);
        const Window& window = *window_;
        const std::int64_t channels = operands.output.dim(-1);
        float* input = operands.input.data<float>();
        float* weights = operands.weights.data<float>();
        float* output = operands.output.data<float>();
        Eigen::ArrayXf bias = Eigen::ArrayXf::Zero(channels);
        if (operands.bias != nullptr) {
            bias = Floats(operands.bias->data<float>(), channels);
        }
        std::vector<Tap> taps;
        for (std::int64_t position = 0; position < window.positionCount(); ++position) {
            call.checkCancelled();
            window.tapsAt(position, taps);
            Floats sums(output + position * channels, channels);
            sums = bias;
            for (const Tap& tap : taps) {
                sums += Floats(input + tap.source * channels, channels) *
                        Floats(weights + tap.index * channels, channels);
            }
        }
        activate(call.activation(), operands.output);
    }

private:
    std::optional<Window> window_;
};

} // namespace

void addEigenArrays(Registry& registry) {
    registry.addFast(Opcode::TANH, makeKernel<EigenActivation>);
    registry.addFast(Opcode::GELU, makeKernel<EigenActivation>);
    registry.addFast(Opcode::DEPTHWISE_CONV_2D, makeKernel<EigenDepthwiseConvolution>);
}

} // namespace circlet::run
