#include "core/lower/torch/aten/formulas.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace circlet::lower::torch {
namespace {

constexpr double largestFloat = std::numeric_limits<float>::max();

TensorType comparableType(AtenCall& call, std::string_view name) {
    const Argument& argument = call.require(name);
    if (argument.kind == Argument::Kind::Int && std::in_range<std::int32_t>(argument.integer)) {
        return TensorType::INT32;
    }
    return arithmeticType(call.tensor(name).type());
}

Lower comparison(Opcode opcode) {
    return [opcode](AtenCall& call) {
        const TensorType type = commonType(call, "self", "other");
        const Argument& other = call.require("other");
        if (other.isNumber() && other.number() == -infinity &&
            (opcode == Opcode::EQUAL || opcode == Opcode::NOT_EQUAL)) {
            const Value hidden = isMinusInfinity(call.tensorAs("self", type));
            return opcode == Opcode::EQUAL ? hidden : logicalNot(hidden);
        }
        return binary(opcode, call.tensorAs("self", type), call.tensorAs("other", type));
    };
}

Lower onTruths(Opcode opcode) {
    return [opcode](AtenCall& call) {
        return logical(opcode, call.tensorAs("self", TensorType::BOOL),
                       call.tensorAs("other", TensorType::BOOL));
    };
}

Lower bitwise(Opcode opcode) {
    return [opcode](AtenCall& call) -> Results {
        if (call.resultType() == TensorType::BOOL) {
            return onTruths(opcode)(call);
        }
        // Keeping the low bits is a remainder, for negative numbers too.
        const Argument& mask = call.require("other");
        const auto modulus = static_cast<std::uint64_t>(mask.integer) + 1;
        if (opcode != Opcode::LOGICAL_AND || mask.kind != Argument::Kind::Int || modulus > INT32_MAX ||
            !std::has_single_bit(modulus)) {
            fail("Circle has no such operator for integers, only for BOOL");
        }
        return binary(Opcode::FLOOR_MOD, call.operand(), static_cast<double>(modulus));
    };
}

Results lowerBitwiseNot(AtenCall& call) {
    return call.resultType() == TensorType::BOOL ? logicalNot(call.tensor()) : -1 - call.operand();
}

Results lowerWhere(AtenCall& call) {
    const TensorType type = call.resultType();
    return where(call.tensorAs("condition", TensorType::BOOL), call.tensorAs("self", type),
                 call.tensorAs("other", type));
}

Results lowerMaskedFill(AtenCall& call) {
    return where(call.tensorAs("mask", TensorType::BOOL), call.tensorAs("value", call.resultType()),
                 call.tensor());
}

Lower floatTest(Value (*test)(const Value&)) {
    return [test](AtenCall& call) { return test(call.tensorAs("self", TensorType::FLOAT32)); };
}

Results lowerNanToNum(AtenCall& call) {
    const Value x = call.operand();
    const double nan = call.real("nan", 0);
    const double positive = call.real("posinf", largestFloat);
    const double negative = call.real("neginf", -largestFloat);
    if (!isFloat(x.type())) {
        return x;
    }
    return where(isNan(x), nan, where(equal(x, infinity), positive, where(equal(x, -infinity), negative, x)));
}

} // namespace

TensorType commonType(AtenCall& call, std::string_view a, std::string_view b) {
    const std::array types = {comparableType(call, a), comparableType(call, b)};
    return std::ranges::any_of(types, isFloat) ? TensorType::FLOAT32
                                               : std::ranges::max(types, {}, elementSize);
}

void addLogic(Registry& registry) {
    registry.add("eq", comparison(Opcode::EQUAL));
    registry.add("ne not_equal", comparison(Opcode::NOT_EQUAL));
    registry.add("lt less", comparison(Opcode::LESS));
    registry.add("le less_equal", comparison(Opcode::LESS_EQUAL));
    registry.add("gt greater", comparison(Opcode::GREATER));
    registry.add("ge greater_equal", comparison(Opcode::GREATER_EQUAL));
    registry.add("logical_and", onTruths(Opcode::LOGICAL_AND));
    registry.add("logical_or", onTruths(Opcode::LOGICAL_OR));
    registry.add("logical_xor", onTruths(Opcode::NOT_EQUAL));
    registry.add("logical_not",
                 [](AtenCall& call) { return logicalNot(call.tensorAs("self", TensorType::BOOL)); });
    registry.add("bitwise_and __and__", bitwise(Opcode::LOGICAL_AND));
    registry.add("bitwise_or __or__", bitwise(Opcode::LOGICAL_OR));
    registry.add("bitwise_xor __xor__", bitwise(Opcode::NOT_EQUAL));
    registry.add("bitwise_not", lowerBitwiseNot);
    registry.add("where", lowerWhere);
    registry.add("masked_fill", lowerMaskedFill);
    registry.add("isnan", floatTest(isNan));
    registry.add("isinf", floatTest([](const Value& x) { return equal(abs(x), infinity); }));
    registry.add("isposinf", floatTest([](const Value& x) { return equal(x, infinity); }));
    registry.add("isneginf", floatTest(isMinusInfinity));
    registry.add("isfinite", floatTest([](const Value& x) { return less(abs(x), infinity); }));
    registry.add("nan_to_num", lowerNanToNum);
}

} // namespace circlet::lower::torch
