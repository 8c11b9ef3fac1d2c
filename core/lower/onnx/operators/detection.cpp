#include "core/builder/formula/boxes.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

/// Rows of item, class and box. Circle's operator takes one class of one item.
Results lowerSuppression(OnnxCall& call) {
    constexpr std::int64_t mostLists = 4096;
    Value boxes = call.input();
    const Value scores = call.input(1);
    if (scores.staticDim(0) * scores.staticDim(1) > mostLists) {
        fail("it has more than {} classes over all its items", mostLists);
    }
    if (call.flag("center_point_box")) {
        const Value centres = slice(boxes, 2, 0, 2);
        const Value halves = slice(boxes, 2, 2, 4) * 0.5;
        boxes = concat({centres - halves, centres + halves}, 2);
    }
    const Size most = call.has(2) ? Size(reshape(minimum(call.input(2), INT32_MAX), {})) : 0;
    const Value mostOverlap = call.has(3) ? call.input(3) : boxes.scalar(0);
    const Value leastScore = call.has(4) ? call.input(4) : boxes.scalar(std::numeric_limits<float>::lowest());
    Values rows;
    for (const std::int64_t item : axesFrom(0, scores.dim(0))) {
        const Value own = select(boxes, 0, item);
        const Value classes = select(scores, 0, item);
        for (const std::int64_t label : axesFrom(0, scores.dim(1))) {
            const Value picked =
                unsuppressedBoxes(own, select(classes, 0, label), most, mostOverlap, leastScore);
            rows.push_back(unsqueeze(picked, 1) * boxes.indices({0, 0, 1}) + boxes.indices({item, label, 0}));
        }
    }
    return cast(concat(rows, 0), TensorType::INT64);
}

Results lowerRoiAlign(OnnxCall& call) {
    call.choice("mode", {"avg"});
    const bool aligned = call.opset() >= 16 && call.choice("coordinate_transformation_mode",
                                                           {"half_pixel", "output_half_pixel"}) == 0;
    return alignedRegions(call.input(), call.input(1), call.input(2),
                          {call.integer("output_height", 1), call.integer("output_width", 1),
                           call.integer("sampling_ratio", 0), call.real("spatial_scale", 1), aligned});
}

} // namespace

void addDetection(Registry& registry) {
    registry.add("NonMaxSuppression", lowerSuppression);
    registry.add("RoiAlign", lowerRoiAlign);
}

} // namespace circlet::lower::onnx
