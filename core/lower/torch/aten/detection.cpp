// Picking boxes, and sending tokens to experts.

#include "core/builder/formula/boxes.h"
#include "core/lower/session.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

namespace circlet::lower::torch {
namespace {

Results lowerSuppression(AtenCall& call) {
    const Value boxes = call.tensor("dets");
    return unsuppressedBoxes(boxes, call.tensor("scores"), INT32_MAX,
                             boxes.scalar(call.real("iou_threshold")),
                             boxes.scalar(std::numeric_limits<float>::lowest()));
}

Results lowerRoiAlign(AtenCall& call) {
    const Value regions = call.operand("rois");
    return alignedRegions(call.operand("input"), slice(regions, 1, 1, openEnd), select(regions, 1, 0),
                          {call.integer("pooled_height"), call.integer("pooled_width"),
                           call.integer("sampling_ratio"), call.real("spatial_scale"), call.flag("aligned")});
}

Results lowerHistogram(AtenCall& call) {
    const std::int64_t bins = call.integer("bins", 100);
    const double lowest = call.real("min", 0);
    const double highest = call.real("max", 0);
    if (!(lowest < highest)) {
        fail("it is supported only with a min below its max");
    }
    const Value x = unsqueeze(flatten(call.tensorAs("self", TensorType::FLOAT32)), 1);
    const auto count = static_cast<double>(bins);
    const Value bin = emit(Opcode::FLOOR, {(x - lowest) * count / (highest - lowest)});
    // The last bin includes its upper end.
    const Value falls = equal(where(equal(x, highest), count - 1, bin), cast(iota(x, bins), x.type()));
    return reduce(Opcode::SUM, cast(falls, x.type()), {0}, false);
}

/// The rows are sorted by expert, and `offs` says where each expert's end. Shapes must not depend on that, so
/// every expert takes every row, and each row keeps one product.
Lower groupedProduct(const char* rows, const char* experts) {
    return [=](AtenCall& call) {
        const Value x = call.operand(rows);
        const Value weights = call.operand(experts);
        if (x.rank() != 2 || weights.rank() != 3) {
            fail("it is supported for a matrix of rows and a matrix for each group");
        }
        call.scope().session().note(
            "Every expert is computed for every token, and the results that are not wanted are dropped.");
        const Value ends = unsqueezeAll(call.tensorAs("offs", TensorType::INT32), {1, 2});
        const Value ended = cast(less(unsqueeze(iota(x, sizeOf(x, 0)), 1), ends), x.type());
        const Value own = ended - slice(pad(ended, {{1, 0, 0}, {0, 0, 0}}), 0, 0, -1);
        return reduce(Opcode::SUM, matmul(unsqueeze(x, 0), weights) * own, {0}, false);
    };
}

} // namespace

void addDetection(Registry& registry) {
    registry.add("torchvision.nms", lowerSuppression);
    registry.add("torchvision.roi_align", lowerRoiAlign);
    registry.add("nonzero", [](AtenCall& call) {
        return emit(Opcode::WHERE, {call.tensorAs("self", TensorType::BOOL)});
    });
    registry.add("histc", lowerHistogram);
    registry.add("_grouped_mm", groupedProduct("self", "mat2"));
    registry.add("transformers.grouped_mm_fallback", groupedProduct("input", "weight"));
}

} // namespace circlet::lower::torch
