#include "core/builder/elementwise.h"
#include "core/lower/torch/aten/formulas.h"

#include <numbers>

namespace circlet::torch {
namespace {

/// Below this, three terms of a series are more exact than the plain formula in FLOAT32.
constexpr double nearZero = 0.01;

/// Integers are whole already.
Lower rounding(Opcode opcode) {
    return [opcode](Call& call) {
        const Value x = call.operand();
        return isFloat(x.type()) ? emit(opcode, {x}) : x;
    };
}

Results lowerRound(Call& call) {
    const double scale = std::pow(10.0, call.real("decimals", 0));
    if (scale == 1) {
        return rounding(Opcode::ROUND)(call);
    }
    return emit(Opcode::ROUND, {call.tensorAs("self", TensorType::FLOAT32) * scale}) / scale;
}

Value signOf(const Value& x) {
    return cast(less(0, x), x.type()) - cast(less(x, 0), x.type());
}

Value tangent(const Value& x) {
    return emit(Opcode::SIN, {x}) / emit(Opcode::COS, {x});
}

Value arcTangent(const Value& x) {
    return binary(Opcode::ATAN2, x, broadcastTo(x.scalar(1), sizesOf(x)));
}

Value otherLeg(const Value& x) {
    return sqrt((1 - x) * (1 + x));
}

Value areaSine(const Value& x) {
    const Value size = abs(x);
    const Value magnitude = logOnePlus(size + size * (size / (1 + sqrt(1 + square(x)))));
    return where(less(x, 0), -magnitude, magnitude);
}

Value errorFunction(Call& call) {
    const Value x = call.operand();
    call.note("erf is an approximation, within 1e-6.");
    return x.with(build::erf(x.builder(), x.id()));
}

Results lowerLogit(Call& call) {
    Value x = call.operand();
    if (call.has("eps")) {
        x = minimum(maximum(x, call.real("eps")), 1 - call.real("eps"));
    }
    return log(x / (1 - x));
}

} // namespace

Lower unaryOperator(Opcode opcode) {
    return [opcode](Call& call) { return emit(opcode, {call.operand()}); };
}

Lower formula(Value (*function)(const Value&)) {
    return [function](Call& call) { return function(call.operand()); };
}

Value truncated(const Value& x) {
    return isFloat(x.type()) ? where(less(x, 0), emit(Opcode::CEIL, {x}), emit(Opcode::FLOOR, {x})) : x;
}

Value logOnePlus(const Value& x) {
    return where(less(abs(x), nearZero), x * (1 + x * (x * (1.0 / 3) - 0.5)), log(x + 1));
}

Value expMinusOne(const Value& x) {
    return where(less(abs(x), nearZero), x * (1 + x * (x * (1.0 / 6) + 0.5)), exp(x) - 1);
}

void addFunctions(Registry& registry) {
    using std::numbers::ln10;
    using std::numbers::ln2;
    using V = const Value&;
    registry.add("abs absolute", formula(abs));
    registry.add("neg negative", unaryOperator(Opcode::NEG));
    registry.add("sign sgn", formula(signOf));
    registry.add("floor", rounding(Opcode::FLOOR));
    registry.add("ceil", rounding(Opcode::CEIL));
    registry.add("round", lowerRound);
    registry.add("trunc fix", formula(truncated));
    registry.add("frac", formula([](V x) { return x - truncated(x); }));
    registry.add("reciprocal", formula([](V x) { return 1 / x; }));
    registry.add("square", formula(square));
    registry.add("sqrt", unaryOperator(Opcode::SQRT));
    registry.add("rsqrt", unaryOperator(Opcode::RSQRT));
    registry.add("exp", unaryOperator(Opcode::EXP));
    registry.add("exp2", formula([](V x) { return binary(Opcode::POW, 2, x); }));
    registry.add("expm1", formula(expMinusOne));
    registry.add("log", unaryOperator(Opcode::LOG));
    registry.add("log2", formula([](V x) { return log(x) / ln2; }));
    registry.add("log10", formula([](V x) { return log(x) / ln10; }));
    registry.add("log1p", formula(logOnePlus));
    registry.add("logit", lowerLogit);
    registry.add("sin", unaryOperator(Opcode::SIN));
    registry.add("cos", unaryOperator(Opcode::COS));
    registry.add("tan", formula(tangent));
    registry.add("asin", formula([](V x) { return binary(Opcode::ATAN2, x, otherLeg(x)); }));
    registry.add("acos", formula([](V x) { return binary(Opcode::ATAN2, otherLeg(x), x); }));
    registry.add("atan", formula(arcTangent));
    registry.add("sinh", formula([](V x) { return (expMinusOne(x) - expMinusOne(-x)) * 0.5; }));
    registry.add("cosh", formula([](V x) { return (exp(x) + exp(-x)) * 0.5; }));
    registry.add("tanh", unaryOperator(Opcode::TANH));
    registry.add("asinh", formula(areaSine));
    registry.add("acosh", formula([](V x) { return log(x + sqrt(x - 1) * sqrt(x + 1)); }));
    registry.add("atanh", formula([](V x) { return (logOnePlus(x) - logOnePlus(-x)) * 0.5; }));
    registry.add("erf special_erf", errorFunction);
    registry.add("erfc special_erfc", [](Call& call) { return 1 - errorFunction(call); });
}

} // namespace circlet::torch
