#include "core/builder/layers.h"
#include "core/lower/torch/aten/formulas.h"

namespace circlet::torch {
namespace {

constexpr double defaultEpsilon = 1e-5;

/// Times `weight` and plus `bias`, each along the channels, where the node has them.
Value channelAffine(Call& call, Value x) {
    x = call.has("weight") ? x * alongAxis(call.operand("weight"), 1, x.rank()) : x;
    return call.has("bias") ? x + alongAxis(call.operand("bias"), 1, x.rank()) : x;
}

/// To a mean of 0 and a variance of 1 over these axes.
Value standardized(Call& call, const Value& x, const Axes& axes) {
    const Value centred = x - reduce(Opcode::MEAN, x, axes, true);
    const Value variance = reduce(Opcode::MEAN, square(centred), axes, true);
    return centred * emit(Opcode::RSQRT, {variance + call.real("eps", defaultEpsilon)});
}

Value withRunningStatistics(Call& call, const Value& x) {
    return x.with(build::batchNorm(x.builder(), x.id(),
                                   {.scale = call.optionalOperand("weight").id(),
                                    .bias = call.optionalOperand("bias").id(),
                                    .mean = call.operand("running_mean").id(),
                                    .variance = call.operand("running_var").id(),
                                    .epsilon = call.real("eps", defaultEpsilon)}));
}

/// Whether the node measures its input instead of using stored statistics.
bool measuresInput(Call& call, std::string_view flag) {
    call.ignore({"momentum"});
    if (call.flag(flag) && call.has("running_mean")) {
        call.refuse(flag, "updates the running statistics; export the model after eval()");
    }
    return call.flag(flag);
}

Results lowerBatchNorm(Call& call) {
    const Value x = call.operand("input");
    if (!measuresInput(call, "training")) {
        return withRunningStatistics(call, x);
    }
    Axes axes = axesFrom(0, x.rank());
    std::erase(axes, 1);
    return channelAffine(call, standardized(call, x, axes));
}

Results lowerInstanceNorm(Call& call) {
    const Value x = call.operand("input");
    if (!measuresInput(call, "use_input_stats")) {
        return withRunningStatistics(call, x);
    }
    if (x.rank() != 4) {
        return channelAffine(call, standardized(call, x, axesFrom(2, x.rank())));
    }
    const auto vector = [&](const char* name, double fallback) {
        return call.has(name) ? call.operand(name)
                              : x.constant(Array::filled(x.type(), {x.staticDim(1)}, fallback));
    };
    const Value normalized =
        emit(Opcode::INSTANCE_NORM, {moveAxes(x, {1}, {3}), vector("weight", 1), vector("bias", 0)},
             {{"epsilon", call.real("eps", defaultEpsilon)}});
    return moveAxes(normalized, {3}, {1});
}

Results lowerGroupNorm(Call& call) {
    const Value x = call.operand("input");
    const std::int64_t groups = call.integer(call.has("group") ? "group" : "num_groups");
    if (groups < 1) {
        fail("it has {} groups", groups);
    }
    // These repeat the input's sizes.
    call.ignore({"N", "C", "HxW"});
    const Sizes sizes = sizesOf(x);
    const Size perGroup = product({sizes.begin() + x.axis(1) + 1, sizes.end()}) * (x.staticDim(1) / groups);
    const Value grouped = regroup(x, 1, x.rank(), {groups, perGroup});
    return channelAffine(call, reshape(standardized(call, grouped, {2}), sizes));
}

build::NormOptions overLastAxes(Call& call, double epsilon) {
    return {.scale = call.optionalOperand("weight").id(),
            .bias = call.optionalOperand("bias").id(),
            .epsilon = call.real("eps", epsilon),
            .axis = -std::ssize(call.sizes("normalized_shape"))};
}

Results lowerLayerNorm(Call& call) {
    const Value x = call.operand("input");
    return x.with(build::layerNorm(x.builder(), x.id(), overLastAxes(call, defaultEpsilon)));
}

Results lowerRmsNorm(Call& call) {
    const Value x = call.operand("input");
    return x.with(
        build::rmsNorm(x.builder(), x.id(), overLastAxes(call, std::numeric_limits<float>::epsilon())));
}

Results lowerWeightNorm(Call& call) {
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

} // namespace circlet::torch
