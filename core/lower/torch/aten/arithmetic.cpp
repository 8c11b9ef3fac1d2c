#include "core/lower/torch/aten/formulas.h"

namespace circlet::lower::torch {
namespace {

Results lowerAdd(AtenCall& call) {
    return call.operand() + scaledBy(call, call.operand("other"), "alpha");
}

Results lowerSub(AtenCall& call) {
    return call.operand() - scaledBy(call, call.operand("other"), "alpha");
}

Results lowerReversedSub(AtenCall& call) {
    return call.operand("other") - scaledBy(call, call.operand(), "alpha");
}

Results lowerDiv(AtenCall& call) {
    const std::string mode = call.text("rounding_mode");
    const Value a = call.operand();
    const Value b = call.operand("other");
    if (mode == "floor") {
        return binary(Opcode::FLOOR_DIV, a, b);
    }
    if (mode != "trunc" && !mode.empty()) {
        call.refuse("rounding_mode");
    }
    // Circle's DIV of integers truncates already.
    return mode.empty() ? a / b : truncated(a / b);
}

Results lowerPow(AtenCall& call) {
    const Argument& exponent = call.require("exponent");
    if (exponent.isNumber()) {
        return exponent.number() == 0 ? broadcastTo(call.operand().scalar(1), sizesOf(call.tensor()))
                                      : power(call.operand(), exponent.number());
    }
    return binary(Opcode::POW, call.operand(), call.operand("exponent"));
}

Results lowerClamp(AtenCall& call) {
    if (!call.has("min") && !call.has("max")) {
        fail("it has neither min nor max");
    }
    Value x = call.operand();
    x = call.has("min") ? maximum(x, call.operand("min")) : x;
    return call.has("max") ? minimum(x, call.operand("max")) : x;
}

Results lowerLerp(AtenCall& call) {
    const Value start = call.operand();
    return start + (call.operand("end") - start) * call.operand("weight");
}

/// `self + value * (tensor1 OP tensor2)`
Lower addCombined(Opcode opcode) {
    return [opcode](AtenCall& call) {
        return call.operand() +
               scaledBy(call, binary(opcode, call.operand("tensor1"), call.operand("tensor2")), "value");
    };
}

Results lowerLogAddExp(AtenCall& call) {
    const Value a = call.operand();
    const Value b = call.operand("other");
    // Equal infinities have no difference.
    const Value gap = where(equal(a, b), 0, abs(a - b));
    return maximum(a, b) + logOnePlus(exp(-gap));
}

Results lowerHypot(AtenCall& call) {
    return sqrt(square(call.operand()) + square(call.operand("other")));
}

Lower shiftBy(Opcode opcode) {
    return [opcode](AtenCall& call) {
        const Value x = call.operand();
        const std::int64_t bits = call.integer("other");
        if (bits < 0 || bits >= static_cast<std::int64_t>(elementSize(x.type()) * 8) - 1) {
            call.refuse("other");
        }
        return binary(opcode, x, Size(std::int64_t{1} << bits).toValue(x, x.type()));
    };
}

} // namespace

Lower binaryOperator(Opcode opcode) {
    return [opcode](AtenCall& call) { return binary(opcode, call.operand(), call.operand("other")); };
}

Value scaledBy(AtenCall& call, const Value& x, std::string_view factor) {
    const Argument* argument = call.find(factor);
    const bool isOne = argument == nullptr || (argument->isNumber() && argument->number() == 1);
    return isOne ? x : x * call.tensorAs(factor, x.type());
}

void addArithmetic(Registry& registry) {
    registry.add("add", lowerAdd);
    registry.add("sub subtract", lowerSub);
    registry.add("rsub", lowerReversedSub);
    registry.add("mul multiply", binaryOperator(Opcode::MUL));
    registry.add("div divide true_divide", lowerDiv);
    registry.add("floor_divide", binaryOperator(Opcode::FLOOR_DIV));
    registry.add("remainder", binaryOperator(Opcode::FLOOR_MOD));
    registry.add("fmod",
                 [](AtenCall& call) { return truncatedRemainder(call.operand(), call.operand("other")); });
    registry.add("pow", lowerPow);
    registry.add("maximum", binaryOperator(Opcode::MAXIMUM));
    registry.add("minimum", binaryOperator(Opcode::MINIMUM));
    registry.add("clamp clamp_min clamp_max clip", lowerClamp);
    registry.add("lerp", lowerLerp);
    registry.add("addcmul", addCombined(Opcode::MUL));
    registry.add("addcdiv", addCombined(Opcode::DIV));
    registry.add("atan2 arctan2", binaryOperator(Opcode::ATAN2));
    registry.add("hypot", lowerHypot);
    registry.add("logaddexp", lowerLogAddExp);
    registry.add("__lshift__ bitwise_left_shift", shiftBy(Opcode::MUL));
    registry.add("__rshift__ bitwise_right_shift", shiftBy(Opcode::FLOOR_DIV));
}

} // namespace circlet::lower::torch
