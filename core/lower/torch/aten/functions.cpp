#include "core/lower/erf.h"
#include "core/lower/torch/aten/formulas.h"

#include <cmath>
#include <numbers>

namespace circlet::lower::torch {
namespace {

/// Integers are whole already.
Lower rounding(Opcode opcode) {
    return [opcode](AtenCall& call) {
        const Value x = call.operand();
        return isFloat(x.type()) ? emit(opcode, {x}) : x;
    };
}

Results lowerRound(AtenCall& call) {
    const double scale = std::pow(10.0, call.real("decimals", 0));
    if (scale == 1) {
        return rounding(Opcode::ROUND)(call);
    }
    return emit(Opcode::ROUND, {call.tensorAs("self", TensorType::FLOAT32) * scale}) / scale;
}

Results lowerLogit(AtenCall& call) {
    Value x = call.operand();
    if (call.has("eps")) {
        x = minimum(maximum(x, call.real("eps")), 1 - call.real("eps"));
    }
    return log(x / (1 - x));
}

} // namespace

Lower unaryOperator(Opcode opcode) {
    return [opcode](AtenCall& call) { return emit(opcode, {call.operand()}); };
}

Lower ofSelf(Value (*function)(const Value&)) {
    return [function](AtenCall& call) { return function(call.operand()); };
}

void addFunctions(Registry& registry) {
    using std::numbers::ln10;
    using std::numbers::ln2;
    using V = const Value&;
    registry.add("abs absolute", ofSelf(abs));
    registry.add("neg negative", unaryOperator(Opcode::NEG));
    registry.add("sign sgn", ofSelf(signOf));
    registry.add("floor", rounding(Opcode::FLOOR));
    registry.add("ceil", rounding(Opcode::CEIL));
    registry.add("round", lowerRound);
    registry.add("trunc fix", ofSelf(truncated));
    registry.add("frac", ofSelf([](V x) { return x - truncated(x); }));
    registry.add("reciprocal", ofSelf([](V x) { return 1 / x; }));
    registry.add("square", ofSelf(square));
    registry.add("sqrt", unaryOperator(Opcode::SQRT));
    registry.add("rsqrt", unaryOperator(Opcode::RSQRT));
    registry.add("exp", unaryOperator(Opcode::EXP));
    registry.add("exp2", ofSelf([](V x) { return binary(Opcode::POW, 2, x); }));
    registry.add("expm1", ofSelf(expMinusOne));
    registry.add("log", unaryOperator(Opcode::LOG));
    registry.add("log2", ofSelf([](V x) { return log(x) / ln2; }));
    registry.add("log10", ofSelf([](V x) { return log(x) / ln10; }));
    registry.add("log1p", ofSelf(logOnePlus));
    registry.add("logit", lowerLogit);
    registry.add("sin", unaryOperator(Opcode::SIN));
    registry.add("cos", unaryOperator(Opcode::COS));
    registry.add("tan", ofSelf(tangent));
    registry.add("asin", ofSelf(arcSine));
    registry.add("acos", ofSelf(arcCosine));
    registry.add("atan", ofSelf(arcTangent));
    registry.add("sinh", ofSelf(hyperbolicSine));
    registry.add("cosh", ofSelf(hyperbolicCosine));
    registry.add("tanh", unaryOperator(Opcode::TANH));
    registry.add("asinh", ofSelf(areaSine));
    registry.add("acosh", ofSelf(areaCosine));
    registry.add("atanh", ofSelf(areaTangent));
    registry.add("erf special_erf", ofSelf(erf));
    registry.add("erfc special_erfc", ofSelf([](V x) { return 1 - erf(x); }));
}

} // namespace circlet::lower::torch
