#include "core/lower/torch/aten/formulas.h"

namespace circlet::lower::torch {
namespace {

Results lowerHardTanh(AtenCall& call) {
    return clipped(call.operand(), call.real("min_val", -1), call.real("max_val", 1));
}

Results lowerLeakyRelu(AtenCall& call) {
    return emit(Opcode::LEAKY_RELU, {call.operand()}, {{"alpha", call.real("negative_slope", 0.01)}});
}

Results lowerPrelu(AtenCall& call) {
    const Value x = call.operand();
    const Value slopes = call.operand("weight");
    return prelu(x, x.rank() == 0 ? reshape(slopes, {}) : alongAxis(slopes, 1, x.rank()));
}

Results lowerElu(AtenCall& call) {
    return exponentialLinear(call.operand(), call.real("alpha", 1), call.real("scale", 1),
                             call.real("input_scale", 1));
}

Results lowerCelu(AtenCall& call) {
    const double alpha = call.real("alpha", 1);
    return exponentialLinear(call.operand(), alpha, 1, 1 / alpha);
}

Value selu(const Value& x) {
    return exponentialLinear(x, 1.6732632423543772, 1.0507009873554805, 1);
}

Results lowerGelu(AtenCall& call) {
    const std::string approximation = call.text("approximate", "none");
    if (approximation != "none" && approximation != "tanh") {
        call.refuse("approximate");
    }
    return emit(Opcode::GELU, {call.operand()}, {{"approximate", approximation == "tanh"}});
}

Results lowerSoftplus(AtenCall& call) {
    // From here on, softplus and its input are the same FLOAT32.
    constexpr double linearFrom = 17;
    const double beta = call.real("beta", 1);
    const double threshold = call.real("threshold", 20);
    const Value x = call.operand();
    const Value scaled = x * beta;
    const Value smooth = softplus(scaled) * (1 / beta);
    return threshold >= linearFrom ? smooth : where(less(threshold, scaled), x, smooth);
}

Results lowerHardShrink(AtenCall& call) {
    const Value x = call.operand();
    return where(binary(Opcode::LESS_EQUAL, abs(x), call.real("lambd", 0.5)), 0, x);
}

Results lowerSoftShrink(AtenCall& call) {
    const double width = call.real("lambd", 0.5);
    return call.operand() - clipped(call.operand(), -width, width);
}

Results lowerThreshold(AtenCall& call) {
    const Value x = call.operand();
    return where(binary(Opcode::LESS_EQUAL, x, call.operand("threshold")), call.operand("value"), x);
}

Results lowerGlu(AtenCall& call) {
    const Value x = call.operand();
    const std::int64_t axis = call.integer("dim", -1);
    const std::int64_t half = x.staticDim(axis) / 2;
    const Values halves = split(x, axis, {half, half});
    return halves[0] * sigmoid(halves[1]);
}

/// Rows that hold nothing but minus infinity give zeros.
Results lowerSafeSoftmax(AtenCall& call) {
    const Value x = call.operand();
    const std::int64_t axis = call.integer("dim");
    return where(anyOf(logicalNot(isMinusInfinity(x)), {axis}, true), softmax(x, axis), 0);
}

} // namespace

void addActivations(Registry& registry) {
    using V = const Value&;
    registry.add("relu", ofSelf(relu));
    registry.add("relu6", ofSelf([](V x) { return clipped(x, 0, 6); }));
    registry.add("hardtanh", lowerHardTanh);
    registry.add("leaky_relu", lowerLeakyRelu);
    registry.add("prelu", lowerPrelu);
    registry.add("elu", lowerElu);
    registry.add("celu", lowerCelu);
    registry.add("selu", ofSelf(selu));
    registry.add("gelu", lowerGelu);
    registry.add("sigmoid special_expit", unaryOperator(Opcode::LOGISTIC));
    registry.add("log_sigmoid", ofSelf([](V x) { return -softplus(-x); }));
    registry.add("silu", ofSelf([](V x) { return x * sigmoid(x); }));
    registry.add("mish", ofSelf(mish));
    registry.add("hardsigmoid", ofSelf([](V x) { return clipped(x + 3, 0, 6) * (1.0 / 6); }));
    registry.add("hardswish", unaryOperator(Opcode::HARD_SWISH));
    registry.add("softplus", lowerSoftplus);
    registry.add("hardshrink", lowerHardShrink);
    registry.add("softshrink", lowerSoftShrink);
    registry.add("threshold", lowerThreshold);
    registry.add("glu", lowerGlu);
    registry.add("softmax _softmax",
                 [](AtenCall& call) { return softmax(call.operand(), call.integer("dim")); });
    registry.add("_safe_softmax", lowerSafeSoftmax);
    registry.add("log_softmax _log_softmax",
                 [](AtenCall& call) { return logSoftmax(call.operand(), call.integer("dim")); });
}

} // namespace circlet::lower::torch
