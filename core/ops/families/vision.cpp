// The custom operators of published vision models.

#include "core/ops/vision.h"

#include "core/ops/geometry.h"
#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void detectionRule(RuleCall& call) {
    const vision::DetectionOptions options = customOptions(call, vision::readDetectionOptions);
    const std::int64_t boxes = call.dim(0, 1);
    call.requireDim(0, 0, 1, "since it takes one image at a time");
    if (known(call.dim(0, 2)) && call.dim(0, 2) < 4) {
        call.rejectShape(0, "dimension 2 must be at least 4, for the centre and the size of a box");
    }
    call.requireShape(1, {1, boxes, dynamicDim}, "a row for each box");
    if (differ(call.dim(1, 2), options.classes) && call.dim(1, 2) != options.classes + 1) {
        call.rejectShape(1, "dimension 2 must be {}, as num_classes says, or one more for the background",
                         options.classes);
    }
    // TFLite leaves further anchors unread.
    call.requireShape(2, {call.dim(2, 0) > boxes ? dynamicDim : boxes, 4},
                      "a centre and a size for each box");
    for (Slot slot = 0; slot < 3; ++slot) {
        requireScale(call, slot);
    }
    const std::int64_t rows = times(options.maxDetections, options.classesPerDetection);
    for (Slot slot = 0; Shape shape : {Shape{1, rows, 4}, Shape{1, rows}, Shape{1, rows}, Shape{1}}) {
        call.out(slot++) = TensorFacts::of(TensorType::FLOAT32, std::move(shape));
    }
}

/// Height or width, by the options of the like built-in operator.
struct Axis {
    Axis(const Options& options, int axis)
        : padding(options.choice<Padding>("padding")),
          stride(options.integer(axis == 1 ? "stride_h" : "stride_w")) {}

    /// The size that a window sweeps in so many steps.
    std::int64_t swept(std::int64_t steps, std::int64_t window) const {
        return steps > 0 ? plus(times(steps - 1, stride), window) : steps;
    }

    Padding padding;
    std::int64_t stride;
};

/// Several sizes fit one input. XNNPACK takes the stored one, and MediaPipe's own kernel works one out.
std::int64_t enlargedSize(const RuleCall& call, const Options& options, int axis) {
    const Axis along(options, axis);
    const std::int64_t input = call.dim(0, axis);
    const std::int64_t window = call.dim(1, axis);
    if (!known(input) || !known(window)) {
        return dynamicDim;
    }
    const std::optional<Shape> stored = storedFacts(call.model(), call.op().output()).shape;
    if (stored && stored->size() == 4 && known((*stored)[axis]) &&
        windowAxis(along.padding, (*stored)[axis], window, along.stride).output == input) {
        return (*stored)[axis];
    }
    return along.swept(
        input, along.padding == Padding::SAME ? std::min(window, (input - 1) % along.stride + 1) : window);
}

void transposedConvolutionRule(RuleCall& call) {
    const Options options = customOptions(call, vision::readTransposedConvolutionOptions);
    call.requireDim(1, 3, call.dim(0, 3), "the channels of input");
    call.requireCount(2, call.dim(1, 0), "one for each output channel");
    call.setShape(
        {call.dim(0, 0), enlargedSize(call, options, 1), enlargedSize(call, options, 2), call.dim(1, 0)});
}

std::int64_t windowOf(const Options& options, int axis) {
    return options.integer(axis == 1 ? "filter_height" : "filter_width");
}

void poolingRule(RuleCall& call) {
    const Options options = customOptions(call, vision::readPoolingOptions);
    Shape output = call.shape(0);
    for (const int axis : {1, 2}) {
        const Axis along(options, axis);
        const std::int64_t window = windowOf(options, axis);
        if (along.padding == Padding::VALID && known(output[axis]) && output[axis] < window) {
            call.rejectShape(0,
                             "with VALID padding, dimension {} must be at least {}, the extent of the window",
                             axis, window);
        }
        output[axis] = windowAxis(along.padding, output[axis], window, along.stride).output;
    }
    call.outputs().assign(2, TensorFacts::of(TensorType::FLOAT32, output));
}

void unpoolingRule(RuleCall& call) {
    const Options options = customOptions(call, vision::readPoolingOptions);
    Shape output = call.shape(0);
    call.requireShape(1, output, "the shape of input");
    for (const int axis : {1, 2}) {
        const Axis along(options, axis);
        const std::int64_t window = windowOf(options, axis);
        output[axis] = call.hasType(1, int32Type)
                           ? along.swept(output[axis], along.padding == Padding::SAME ? along.stride : window)
                           : times(output[axis], window);
    }
    call.setShape(std::move(output));
}

Cost transposedCost(const RuleCall& call) {
    return productCost({inputWork(call), call.dim(1, 0), call.dim(1, 1), call.dim(1, 2)});
}

} // namespace

void defineVision(Registry& registry) {
    constexpr TypeSet encodingTypes{TensorType::FLOAT32, TensorType::UINT8, TensorType::INT8};
    const Input image = data("input", float32Type).rank(4);
    registry.begin(Family::Other);
    registry
        .add(vision::detectionCode,
             "Ends an SSD detector: it decodes each box against its anchor, and keeps the best boxes that do "
             "not "
             "overlap. The outputs have max_detections × max_classes_per_detection rows, of which count says "
             "how "
             "many boxes were found; a box is top, left, bottom, right. The other custom options are "
             "num_classes, "
             "nms_score_threshold, nms_iou_threshold, y_scale, x_scale, h_scale and w_scale. With "
             "use_regular_nms, "
             "boxes compete only within a class, which keeps up to detections_per_class.")
        .inputs({operand("box_encodings", encodingTypes).rank(3),
                 operand("class_scores", encodingTypes).rank(3), operand("anchors", encodingTypes).rank(2)})
        .outputs({"boxes", "classes", "scores", "count"})
        .rule(detectionRule)
        .resizes(resize::linkNothing);
    registry
        .add(vision::transposedConvolutionCode,
             "MediaPipe's TRANSPOSE_CONV with a bias. Its custom options are three 32-bit integers: the "
             "padding "
             "(1 for SAME, 2 for VALID), and the strides along the width and the height.")
        .inputs(
            {image, weights("filter", float32Type).rank(4), operand("bias", float32Type, Role::Bias).rank(1)})
        .rule(transposedConvolutionRule)
        .cost(transposedCost)
        .resizes(resize::linkBatch);
    registry
        .add(vision::poolingCode,
             "MediaPipe's MAX_POOL_2D that also gives the place of each maximum in its window, as row × "
             "width + "
             "column + 0.1. Its custom options are 32-bit integers: the padding (1 for SAME, 2 for VALID), "
             "the "
             "strides and then the window along the width and the height, and the activation.")
        .input(image)
        .outputs({"output", "indices"})
        .rule(poolingRule)
        .cost(costPerInput)
        .resizes(resize::linkBatch);
    registry
        .add(
            vision::unpoolingCode,
            "Puts each value back where MaxPoolingWithArgmax2D found it, among zeros, and has the same "
            "custom "
            "options. INT32 indices, as TensorFlow Addons writes them, count through the whole output image.")
        .inputs({image, operand("indices", float32Type | int32Type).rank(4)})
        .rule(unpoolingRule)
        .cost(costPerOutput)
        .resizes(resize::linkBatch);
}

} // namespace circlet::ops
