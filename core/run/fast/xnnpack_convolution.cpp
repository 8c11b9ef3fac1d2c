// Convolutions on XNNPACK. FULLY_CONNECTED goes as a 1×1 convolution, which is the same matrix product
// and the only form that takes a scale for each channel.
#include "core/base/checked.h"
#include "core/run/engine/convert.h"
#include "core/run/fast/families.h"
#include "core/run/fast/xnnpack_kernel.h"
#include "core/run/kernels/weighted.h"
#include "core/run/kernels/window.h"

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

/// The sizes that the constructors of XNNPACK's convolutions begin with.
struct Layout {
    std::int64_t batches = 1;
    Slide height;
    Slide width;
    std::int64_t groups = 1;
    std::int64_t inputChannels = 0;
    std::int64_t outputChannels = 0;

    template <class Create, class... Rest>
    xnn_status create(Create function, Rest... rest) const {
        const auto narrow = [](std::int64_t number) { return static_cast<std::uint32_t>(number); };
        return function(narrow(height.padBefore), narrow(width.padAfter), narrow(height.padAfter),
                        narrow(width.padBefore), narrow(height.window), narrow(width.window),
                        narrow(height.stride), narrow(width.stride), narrow(height.dilation),
                        narrow(width.dilation), narrow(groups), asSize(inputChannels / groups),
                        asSize(outputChannels / groups), asSize(inputChannels), asSize(outputChannels),
                        rest...);
    }
};

/// The constants are checked and converted here, and packed by the XNNPACK operator that `build` makes.
class XnnpackWeighted : public XnnpackKernel {
protected:
    /// False to decline.
    virtual bool layOut(const KernelCall& call, const WeightedOperands& operands) = 0;
    virtual xnn_status build(const KernelCall& call, const WeightedOperands& operands,
                             xnn_operator_t* created) = 0;

    template <class Create>
    xnn_status buildFloat(const KernelCall& call, Create function, std::uint32_t flags,
                          xnn_operator_t* created) const {
        const WeightedOperands operands(call);
        Value converted;
        if (operands.weights.type() != TensorType::FLOAT32) {
            converted = convertedTo(TensorType::FLOAT32, operands.weights, call.budget());
        }
        const Value& weights = converted.size() > 0 ? converted : operands.weights;
        const Value bias = operands.bias != nullptr
                               ? convertedTo(TensorType::FLOAT32, *operands.bias, call.budget())
                               : Value();
        const auto bounds = outputBounds<float>(call);
        return layout.create(function, weights.data<float>(), bias.data<float>(), bounds.lowest,
                             bounds.highest, flags, created);
    }

    /// `weightParameters` are what the function takes between the input's scale and the weights.
    template <class T, class Create, class... Parameters>
    xnn_status buildQuantized(const KernelCall& call, Create function, std::uint32_t flags,
                              xnn_operator_t* created, Parameters... weightParameters) const {
        const WeightedOperands operands(call);
        const auto bounds = outputBounds<T>(call);
        return layout.create(function, zeroPointOf<T>(operands.input), operands.input.scale(),
                             weightParameters..., operands.weights.data<T>(),
                             operands.bias != nullptr ? operands.bias->data<std::int32_t>() : nullptr,
                             zeroPointOf<T>(operands.output), operands.output.scale(), bounds.lowest,
                             bounds.highest, flags, created);
    }

    template <class T>
    const T* inputOf(const KernelCall& call) const {
        return (rounded_.size() > 0 ? rounded_ : WeightedOperands(call).input).data<T>();
    }

    Layout layout;

private:
    xnn_status create(const KernelCall& call, xnn_operator_t* created) final {
        const WeightedOperands operands(call);
        const Value* bias = operands.bias;
        layout.inputChannels = operands.input.dim(-1);
        layout.outputChannels = operands.output.dim(-1);
        const bool isReal = operands.input.type() == TensorType::FLOAT32;
        if (!haveXnnpackType(operands.input, operands.output) || !operands.weights.constant ||
            (bias != nullptr && (!bias->constant || bias->size() != layout.outputChannels)) ||
            (!isReal && !hasFitQuantization(operands)) || !layOut(call, operands) ||
            !fitsIn31Bits(layout.height) || !fitsIn31Bits(layout.width) ||
            operands.weights.size() != products() * layout.outputChannels) {
            return declined;
        }
        if (operands.isHybrid()) {
            rounded_.allocate(operands.input.shape(), call.budget());
        }
        const auto packedBytes =
            static_cast<std::uint64_t>(operands.weights.size()) * elementSize(operands.input.type());
        packed_ = Reservation(call.budget(), packedBytes, "packed weights");
        return build(call, operands, created);
    }

    /// For one element of the output.
    std::int64_t products() const {
        return layout.height.window * layout.width.window * (layout.inputChannels / layout.groups);
    }
    std::int64_t work(const KernelCall& call) const final {
        return checkedMultiply(call.output().size(), products()).value_or(INT64_MAX);
    }
    void beforeRun(const KernelCall& call) final {
        if (rounded_.size() > 0) {
            roundHybridInput(call, rounded_);
        }
    }

    Value rounded_;
    Reservation packed_;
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

    xnn_status build(const KernelCall& call, const WeightedOperands& operands,
                     xnn_operator_t* created) final {
        const std::uint32_t flags = isDepthwise(call) ? XNN_FLAG_DEPTHWISE_CONVOLUTION : 0;
        if (operands.input.type() == TensorType::FLOAT32) {
            return buildFloat(call, xnn_create_convolution2d_nhwc_f32, flags, created);
        }
        if (operands.input.type() == TensorType::UINT8) {
            return buildQuantized<std::uint8_t>(call, xnn_create_convolution2d_nhwc_qu8, flags, created,
                                                zeroPointOf<std::uint8_t>(operands.weights),
                                                operands.weights.scale());
        }
        std::vector<float> scales = operands.weights.quantization()->scale;
        scales.resize(asSize(layout.outputChannels), operands.weights.scale());
        return buildQuantized<std::int8_t>(call, xnn_create_convolution2d_nhwc_qc8, flags, created,
                                           scales.data());
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) final {
        const auto bind = [&]<class T>(auto function, T) {
            return function(op, asSize(layout.batches), asSize(layout.height.input),
                            asSize(layout.width.input), inputOf<T>(call), call.output().data<T>(), pool);
        };
        switch (call.output().type()) {
        case TensorType::INT8: return bind(xnn_setup_convolution2d_nhwc_qc8, std::int8_t{});
        case TensorType::UINT8: return bind(xnn_setup_convolution2d_nhwc_qu8, std::uint8_t{});
        default: return bind(xnn_setup_convolution2d_nhwc_f32, float{});
        }
    }
};

class XnnpackFullyConnected final : public XnnpackConvolution {
    bool layOut(const KernelCall& call, const WeightedOperands& operands) override {
        layout.inputChannels = operands.weights.dim(-1);
        layout.width.input = operands.output.size() / layout.outputChannels;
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

    xnn_status build(const KernelCall& call, const WeightedOperands& operands,
                     xnn_operator_t* created) override {
        const Value& weights = operands.weights;
        switch (operands.input.type()) {
        case TensorType::INT8:
            return buildQuantized<std::int8_t>(call, xnn_create_deconvolution2d_nhwc_qs8, 0, created,
                                               weights.scale());
        case TensorType::UINT8:
            return buildQuantized<std::uint8_t>(call, xnn_create_deconvolution2d_nhwc_qu8, 0, created,
                                                zeroPointOf<std::uint8_t>(weights), weights.scale());
        default: return buildFloat(call, xnn_create_deconvolution2d_nhwc_f32, 0, created);
        }
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        const auto bind = [&]<class T>(auto function, T) {
            return function(op, asSize(layout.batches), asSize(layout.height.output),
                            asSize(layout.width.output), adjustment(layout.height), adjustment(layout.width),
                            inputOf<T>(call), call.output().data<T>(), pool);
        };
        switch (call.output().type()) {
        case TensorType::INT8: return bind(xnn_setup_deconvolution2d_nhwc_qs8, std::int8_t{});
        case TensorType::UINT8: return bind(xnn_setup_deconvolution2d_nhwc_qu8, std::uint8_t{});
        default: return bind(xnn_setup_deconvolution2d_nhwc_f32, float{});
        }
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
