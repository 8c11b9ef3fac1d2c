#include "core/builder/formula/functions.h"

#include "core/builder/formula/layers.h"
#include "core/lower/erf.h"
#include "core/lower/onnx/registry.h"

namespace circlet::lower::onnx {
namespace {

Lower direct(Opcode opcode) {
    return [opcode](OnnxCall& call) { return call.narrowed(emit(opcode, {call.operand()})); };
}

Lower byFormula(Value (*function)(const Value&)) {
    return [function](OnnxCall& call) { return call.narrowed(function(call.operand())); };
}

Results lowerSelu(OnnxCall& call) {
    return exponentialLinear(call.input(), call.real("alpha", 1.6732631921768188),
                             call.real("gamma", 1.0507010221481323), 1);
}

Results lowerCelu(OnnxCall& call) {
    const double alpha = call.real("alpha", 1);
    return exponentialLinear(call.input(), alpha, 1, 1 / alpha);
}

Results lowerGelu(OnnxCall& call) {
    return emit(Opcode::GELU, {call.input()},
                {{"approximate", call.choice("approximate", {"none", "tanh"})}});
}

Results lowerPrelu(OnnxCall& call) {
    const Value x = call.input();
    // Before opset 7, a vector of slopes runs along the channels.
    const bool perChannel = call.opset() < 7 && call.input(1).rank() == 1;
    return prelu(x, perChannel ? alongAxis(call.input(1), 1, x.rank()) : call.input(1));
}

Results lowerHardSigmoid(OnnxCall& call) {
    const Value x = call.input();
    return clipped(x * call.real("alpha", 0.2) + call.real("beta", 0.5), 0, 1);
}

Results lowerShrink(OnnxCall& call) {
    const Value x = cast(call.input(), TensorType::FLOAT32);
    const double bias = call.real("bias", 0);
    const double width = call.real("lambd", 0.5);
    return call.narrowed(where(less(x, -width), x + bias, where(less(width, x), x - bias, 0)));
}

} // namespace

void addFunctions(Registry& registry) {
    using V = const Value&;
    const std::pair<const char*, Opcode> operators[] = {
        {"Neg", Opcode::NEG},     {"Ceil", Opcode::CEIL},        {"Floor", Opcode::FLOOR},
        {"Round", Opcode::ROUND}, {"Sqrt", Opcode::SQRT},        {"Exp", Opcode::EXP},
        {"Log", Opcode::LOG},     {"Sin", Opcode::SIN},          {"Cos", Opcode::COS},
        {"Tanh", Opcode::TANH},   {"Sigmoid", Opcode::LOGISTIC}, {"HardSwish", Opcode::HARD_SWISH}};
    for (const auto& [name, opcode] : operators) {
        registry.add(name, direct(opcode));
    }
    const std::pair<const char*, Value (*)(V)> formulas[] = {{"Abs", abs},
                                                             {"Sign", signOf},
                                                             {"Tan", tangent},
                                                             {"Asin", arcSine},
                                                             {"Acos", arcCosine},
                                                             {"Atan", arcTangent},
                                                             {"Sinh", hyperbolicSine},
                                                             {"Cosh", hyperbolicCosine},
                                                             {"Asinh", areaSine},
                                                             {"Acosh", areaCosine},
                                                             {"Atanh", areaTangent},
                                                             {"Relu", relu},
                                                             {"Softplus", softplus},
                                                             {"Mish", mish},
                                                             {"Erf", erf}};
    for (const auto& [name, function] : formulas) {
        registry.add(name, byFormula(function));
    }
    registry.add("Reciprocal", byFormula([](V x) { return 1 / x; }));
    registry.add("Softsign", byFormula([](V x) { return x / (abs(x) + 1); }));
    registry.add("LeakyRelu", [](OnnxCall& call) {
        return emit(Opcode::LEAKY_RELU, {call.input()}, {{"alpha", call.real("alpha", 0.01)}});
    });
    registry.add("ThresholdedRelu", [](OnnxCall& call) {
        return where(less(call.real("alpha", 1), call.input()), call.input(), 0);
    });
    registry.add("PRelu", lowerPrelu);
    registry.add("Elu",
                 [](OnnxCall& call) { return exponentialLinear(call.input(), call.real("alpha", 1), 1, 1); });
    registry.add("Selu", lowerSelu);
    registry.add("Celu", lowerCelu);
    registry.add("Gelu", lowerGelu);
    registry.add("HardSigmoid", lowerHardSigmoid);
    registry.add("Shrink", lowerShrink);
}

} // namespace circlet::lower::onnx
