#include "core/builder/formula/functions.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

/// Over all the node's inputs, in turn.
Value combined(OnnxCall& call, Opcode opcode) {
    Value result = call.operand();
    for (std::size_t index = 1; index < call.inputs().size(); ++index) {
        result = binary(opcode, result, call.operand(index));
    }
    return result;
}

Lower arithmetic(Opcode opcode) {
    return [opcode](OnnxCall& call) { return call.narrowed(combined(call, opcode)); };
}

Lower comparing(Opcode opcode) {
    return [opcode](OnnxCall& call) { return binary(opcode, call.operand(), call.operand(1)); };
}

Lower onFlags(Opcode opcode) {
    return [opcode](OnnxCall& call) { return logical(opcode, call.input(), call.input(1)); };
}

Results lowerMean(OnnxCall& call) {
    return combined(call, Opcode::ADD) / static_cast<double>(call.inputs().size());
}

Results lowerPower(OnnxCall& call) {
    const Value exponent = call.operand(1);
    const Value base =
        cast(call.operand(), isFloat(exponent.type()) ? exponent.type() : call.operand().type());
    if (exponent.isConstant() && exponent.staticCount() == 1 && exponent.rank() <= base.rank()) {
        return call.narrowed(power(base, exponent.values().real(0)));
    }
    return call.narrowed(binary(Opcode::POW, base, cast(exponent, base.type())));
}

Results lowerMod(OnnxCall& call) {
    return call.narrowed(call.flag("fmod") ? truncatedRemainder(call.operand(), call.operand(1))
                                           : combined(call, Opcode::FLOOR_MOD));
}

Results lowerBitShift(OnnxCall& call) {
    const Value x = cast(call.operand(), TensorType::INT64);
    const Value factor = binary(Opcode::POW, 2, cast(call.operand(1), TensorType::INT64));
    return call.narrowed(call.choice("direction", {"LEFT", "RIGHT"}) == 0 ? x * factor : x / factor);
}

Results lowerIsInf(OnnxCall& call) {
    const Value x = call.input();
    const bool negative = call.flag("detect_negative", true);
    const bool positive = call.flag("detect_positive", true);
    if (negative == positive) {
        return positive ? equal(abs(x), infinity) : less(infinity, x);
    }
    return equal(x, positive ? infinity : -infinity);
}

Results lowerClip(OnnxCall& call) {
    Value x = call.operand();
    const auto bound = [&](std::size_t index, const char* name) {
        return call.has(index)  ? call.operand(index)
               : call.has(name) ? x.scalar(call.real(name, 0))
                                : Value();
    };
    const Value low = bound(1, "min");
    const Value high = bound(2, "max");
    if (low && high && low.isConstant() && high.isConstant() && isFloat(x.type())) {
        return clipped(x, low.values().real(0), high.values().real(0));
    }
    x = low ? maximum(x, low) : x;
    return call.narrowed(high ? minimum(x, high) : x);
}

} // namespace

void addArithmetic(Registry& registry) {
    registry.add("Add Sum", arithmetic(Opcode::ADD));
    registry.add("Sub", arithmetic(Opcode::SUB));
    registry.add("Mul", arithmetic(Opcode::MUL));
    registry.add("Div", arithmetic(Opcode::DIV));
    registry.add("Max", arithmetic(Opcode::MAXIMUM));
    registry.add("Min", arithmetic(Opcode::MINIMUM));
    registry.add("Mean", lowerMean);
    registry.add("Pow", lowerPower);
    registry.add("Mod", lowerMod);
    registry.add("BitShift", lowerBitShift);
    registry.add("BitwiseNot", [](OnnxCall& call) { return call.narrowed(-1 - call.operand()); });
    registry.add("Clip", lowerClip);
    registry.add("Equal", comparing(Opcode::EQUAL));
    registry.add("Less", comparing(Opcode::LESS));
    registry.add("LessOrEqual", comparing(Opcode::LESS_EQUAL));
    registry.add("Greater", comparing(Opcode::GREATER));
    registry.add("GreaterOrEqual", comparing(Opcode::GREATER_EQUAL));
    registry.add("And", onFlags(Opcode::LOGICAL_AND));
    registry.add("Or", onFlags(Opcode::LOGICAL_OR));
    registry.add("Xor", onFlags(Opcode::NOT_EQUAL));
    registry.add("Not", [](OnnxCall& call) { return logicalNot(call.input()); });
    registry.add("Where", [](OnnxCall& call) { return where(call.input(), call.input(1), call.input(2)); });
    registry.add("IsNaN", [](OnnxCall& call) { return isNan(call.input()); });
    registry.add("IsInf", lowerIsInf);
}

} // namespace circlet::lower::onnx
