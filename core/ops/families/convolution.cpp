#include "core/ops/geometry.h"
#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

constexpr WindowFields alongDepth{"stride_d", "dilation_d_factor"};
constexpr WindowFields alongHeight{"stride_h", "dilation_h_factor"};
constexpr WindowFields alongWidth{"stride_w", "dilation_w_factor"};

void conv2dRule(RuleCall& call) {
    const std::int64_t channels = call.dim(0, 3);
    const std::int64_t perGroup = call.dim(1, 3);
    if (!mayDivide(perGroup, channels) || !mayDivide(over(channels, perGroup), call.dim(1, 0))) {
        call.rejectShape(1,
                         "dimension 3 must be {}, the channels of input, or divide them into groups that "
                         "share the {} filters evenly",
                         channels, call.dim(1, 0));
    }
    checkWeighted(call);
    call.setShape({call.dim(0, 0), slidWindow(call, 1, call.dim(1, 1), alongHeight),
                   slidWindow(call, 2, call.dim(1, 2), alongWidth), call.dim(1, 0)});
}

void depthwiseRule(RuleCall& call) {
    const std::int64_t channels = call.dim(0, 3);
    call.requireDim(1, 0, 1, {});
    if (!mayDivide(channels, call.dim(1, 3))) {
        call.rejectShape(1, "dimension 3 must be a multiple of {}, the channels of input", channels);
    }
    // Newer converters leave the multiplier at 0, for readers to work out.
    const std::int64_t multiplier = over(call.dim(1, 3), channels);
    if (call.option("depth_multiplier") != 0 && differ(call.option("depth_multiplier"), multiplier)) {
        call.correctOption("depth_multiplier", multiplier,
                           "the channels of filter divided by those of input");
    }
    checkWeighted(call);
    call.setShape({call.dim(0, 0), slidWindow(call, 1, call.dim(1, 1), alongHeight),
                   slidWindow(call, 2, call.dim(1, 2), alongWidth), call.dim(1, 3)});
}

void conv3dRule(RuleCall& call) {
    call.requireDim(1, 3, call.dim(0, 4), "the channels of input");
    checkWeighted(call);
    call.setShape({call.dim(0, 0), slidWindow(call, 1, call.dim(1, 0), alongDepth),
                   slidWindow(call, 2, call.dim(1, 1), alongHeight),
                   slidWindow(call, 3, call.dim(1, 2), alongWidth), call.dim(1, 4)});
}

/// The forward convolution of an output of this size must give the size of the input.
void checkTransposedAxis(RuleCall& call, const Shape& output, int axis, std::int64_t window,
                         WindowFields fields) {
    const std::int64_t dilation = call.options().has(fields.dilation) ? call.option(fields.dilation) : 1;
    const std::int64_t stride = call.option(fields.stride);
    const auto padding = call.options().choice<Padding>("padding");
    const std::int64_t forward =
        windowAxis(padding, output[axis], either(window, 1), stride, dilation).output;
    if (known(window) && differ(forward, call.dim(2, axis))) {
        call.rejectValue(0,
                         "with {} padding, a window of {} and stride {}, size {} in dimension {} needs an "
                         "input of {} there, not {}",
                         nameOf(padding), window, stride, output[axis], axis, forward, call.dim(2, axis));
    }
}

Shape transposedOutput(RuleCall& call, int rank) {
    const int channelAxis = call.definition().quantization.weightAxis.value_or(0);
    call.requireCount(0, rank, "one for each dimension of the output");
    call.requireDim(1, -1, call.dim(2, -1), "the channels of input");
    checkWeighted(call);
    Shape output = call.sizes(0);
    if (differ(output.front(), call.dim(2, 0))) {
        call.rejectValue(0, "its first value must be {}, the batch of input", call.dim(2, 0));
    }
    if (differ(output.back(), call.dim(1, channelAxis))) {
        call.rejectValue(0, "its last value must be {}, the number of filters", call.dim(1, channelAxis));
    }
    output.front() = either(output.front(), call.dim(2, 0));
    output.back() = either(output.back(), call.dim(1, channelAxis));
    return output;
}

void transposeConvRule(RuleCall& call) {
    Shape output = transposedOutput(call, 4);
    checkTransposedAxis(call, output, 1, call.dim(1, 1), alongHeight);
    checkTransposedAxis(call, output, 2, call.dim(1, 2), alongWidth);
    call.setShape(std::move(output));
}

void conv3dTransposeRule(RuleCall& call) {
    Shape output = transposedOutput(call, 5);
    checkTransposedAxis(call, output, 1, call.dim(1, 0), alongDepth);
    checkTransposedAxis(call, output, 2, call.dim(1, 1), alongHeight);
    checkTransposedAxis(call, output, 3, call.dim(1, 2), alongWidth);
    call.setShape(std::move(output));
}

Cost conv2dCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(1, 1), call.dim(1, 2), call.dim(1, 3)});
}

Cost depthwiseCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(1, 1), call.dim(1, 2)});
}

Cost conv3dCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(1, 0), call.dim(1, 1), call.dim(1, 2), call.dim(1, 3)});
}

/// Each input element meets every weight of its channel.
Cost transposedCost(const RuleCall& call) {
    return productCost({inputWork(call, 2), over(inputWork(call, 1), call.dim(1, -1))});
}

Define forwardConvolution(Define define, int rank) {
    return define
        .inputs({data("input", realTypes).rank(rank), weights("filter").holds(content::identity).rank(rank),
                 bias().optional()})
        .positive({"stride_w", "stride_h", "dilation_w_factor", "dilation_h_factor"})
        .weightAxis(0)
        .resizes(resize::linkConvolution, resize::checkWeightsStillFit);
}

Define transposedConvolution(Define define, int rank) {
    return define
        .inputs({structure("output_shape").holds(content::outputShape).rank(1),
                 weights("filter").holds(content::identity).rank(rank), data("input", realTypes).rank(rank),
                 bias().optional()})
        .positive({"stride_w", "stride_h"})
        .cost(transposedCost)
        .weightAxis(0)
        .resizes(resize::linkConvolution, resize::adaptTransposedConvolution);
}

} // namespace

void defineConvolutions(Registry& registry) {
    registry.begin(Family::Convolution);
    forwardConvolution(
        registry.add(Opcode::CONV_2D,
                     "Slides filters [out channels, height, width, in channels] over an NHWC image, adds the "
                     "bias and applies the fused activation. A filter with fewer channels than the input "
                     "makes it a grouped convolution. SAME pads with zeros so that the output is the input "
                     "divided by the stride, rounded up; VALID does not pad."),
        4)
        .rule(conv2dRule)
        .cost(conv2dCost)
        .traits({Trait::FusesActivation});
    forwardConvolution(
        registry.add(Opcode::DEPTHWISE_CONV_2D,
                     "Convolves each channel of an NHWC image on its own. The filter is [1, height, width, "
                     "channels × depth_multiplier], and input channel c gives the depth_multiplier output "
                     "channels that start at c × depth_multiplier."),
        4)
        .range("depth_multiplier", 0)
        .initially("depth_multiplier", 1)
        .rule(depthwiseRule)
        .cost(depthwiseCost)
        .weightAxis(3)
        .traits({Trait::FusesActivation})
        .holds("filter", content::channelFilter);
    transposedConvolution(
        registry.add(Opcode::TRANSPOSE_CONV,
                     "Enlarges an NHWC image by running a convolution backwards: each input pixel adds a "
                     "scaled copy of the filter [out channels, height, width, in channels] to the output. "
                     "Several output sizes fit one input, so output_shape says which. The image is the third "
                     "input."),
        4)
        .rule(transposeConvRule)
        .traits({Trait::FusesActivation});
    forwardConvolution(
        registry.add(Opcode::CONV_3D,
                     "Convolves a volume [batch, depth, height, width, channels]. Unlike CONV_2D, its filter "
                     "has the channels last: [depth, height, width, in channels, out channels]."),
        5)
        .positive({"stride_d", "dilation_d_factor"})
        .rule(conv3dRule)
        .cost(conv3dCost)
        .staysFloat()
        .weightAxis(4);
    transposedConvolution(
        registry
            .add(Opcode::CONV_3D_TRANSPOSE,
                 "Enlarges a volume to output_shape by running CONV_3D backwards. The filter is [depth, "
                 "height, width, out channels, in channels].")
            .options("Conv3DOptions"),
        5)
        .positive({"stride_d", "dilation_d_factor", "dilation_w_factor", "dilation_h_factor"})
        .rule(conv3dTransposeRule)
        .staysFloat()
        .weightAxis(3);
}

} // namespace circlet::ops
