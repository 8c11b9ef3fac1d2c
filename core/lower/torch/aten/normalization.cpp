#include "core/builder/formula/normalization.h"

#include "core/lower/torch/aten/formulas.h"

namespace circlet::lower::torch {
namespace {

constexpr double defaultEpsilon = 1e-5;

ChannelAffine affineOf(AtenCall& call) {
    return {call.optionalOperand("weight"), call.optionalOperand("bias")};
}

Value withRunningStatistics(AtenCall& call, const Value& x) {
    return batchNorm(x, {.scale = call.optionalOperand("weight").id(),
                         .bias = call.optionalOperand("bias").id(),
                         .mean = call.operand("running_mean").id(),
                         .variance = call.operand("running_var").id(),
                         .epsilon = call.real("eps", defaultEpsilon)});
}

/// Whether the node measures its input instead of using stored statistics.
bool measuresInput(AtenCall& call, std::string_view flag) {
    call.ignore({"momentum"});
    if (call.flag(flag) && call.has("running_mean")) {
        call.refuse(flag, "updates the running statistics; export the model after eval()");
    }
    return call.flag(flag);
}

Results lowerBatchNorm(AtenCall& call) {
    const Value x = call.operand("input");
    if (!measuresInput(call, "training")) {
        return withRunningStatistics(call, x);
    }
    Axes axes = axesFrom(0, x.rank());
    std::erase(axes, 1);
    return affineOf(call).apply(standardized(x, axes, call.real("eps", defaultEpsilon)));
}

Results lowerInstanceNorm(AtenCall& call) {
    const Value x = call.operand("input");
    if (!measuresInput(call, "use_input_stats")) {
        return withRunningStatistics(call, x);
    }
    return instanceNorm(x, affineOf(call), call.real("eps", defaultEpsilon));
}

Results lowerGroupNorm(AtenCall& call) {
    // These repeat the input's sizes.
    call.ignore({"N", "C", "HxW"});
    const std::int64_t groups = call.integer(call.has("group") ? "group" : "num_groups");
    return groupNorm(call.operand("input"), groups, affineOf(call), call.real("eps", defaultEpsilon));
}

build::NormOptions overLastAxes(AtenCall& call, double epsilon) {
    return {.scale = call.optionalOperand("weight").id(),
            .bias = call.optionalOperand("bias").id(),
            .epsilon = call.real("eps", epsilon),
            .axis = -std::ssize(call.sizes("normalized_shape"))};
}

Results lowerLayerNorm(AtenCall& call) {
    const Value x = call.operand("input");
    return layerNorm(x, overLastAxes(call, defaultEpsilon));
}

Results lowerRmsNorm(AtenCall& call) {
    const Value x = call.operand("input");
    return rmsNorm(x, overLastAxes(call, std::numeric_limits<float>::epsilon()));
}

Results lowerWeightNorm(AtenCall& call) {
    const Value direction = call.operand("v");
    Axes others = axesFrom(0, direction.rank());
    // Here -1 is no axis: the norm is that of the whole tensor.
    std::erase(others, call.integer("dim", 0) == -1 ? -1 : direction.axis(call.integer("dim", 0)));
    return direction * (call.operand("g") / sqrt(reduce(Opcode::SUM, square(direction), others, true)));
}

} // namespace

void addNormalization(Registry& registry) {
    registry.add("batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit_no_training "
                 "_batch_norm_no_update",
                 lowerBatchNorm);
    registry.add("instance_norm", lowerInstanceNorm);
    registry.add("group_norm native_group_norm", lowerGroupNorm);
    registry.add("layer_norm native_layer_norm", lowerLayerNorm);
    registry.add("rms_norm _fused_rms_norm", lowerRmsNorm);
    registry.add("_weight_norm _weight_norm_interface", lowerWeightNorm);
}

} // namespace circlet::lower::torch
