#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <limits>

namespace circlet::ops {
namespace {

constexpr double largestFloat = std::numeric_limits<float>::max();

void softmaxRule(RuleCall& call) {
    if (call.hasType(0, {TensorType::INT8, TensorType::UINT8})) {
        call.chooseType({TensorType::INT16}, call.in(0).type);
    }
    sameShape(call);
    if (call.thorough() && call.options().real("beta") == 0) {
        Diagnostic diagnostic =
            call.optionProblem("beta", "that makes all outputs equal, and the usual value is 1");
        diagnostic.code = nameOf(Code::OPTION_SUSPECT);
        diagnostic.expected = "1";
        diagnostic.remedy.value = FieldValue(1.0F);
        call.warn(std::move(diagnostic));
    }
}

} // namespace

void defineActivations(Registry& registry) {
    registry.begin(Family::Activation);
    unary(registry.add(Opcode::RELU, "Replaces negative values by zero: max(x, 0)."), numberTypes);
    unary(registry.add(Opcode::RELU6, "Clamps each value to the range from 0 to 6."), numberTypes);
    unary(registry.add(Opcode::RELU_N1_TO_1, "Clamps each value to the range from -1 to 1."), numberTypes)
        .staysFloat(int16Type);
    unary(registry.add(Opcode::RELU_0_TO_1, "Clamps each value to the range from 0 to 1."), numberTypes)
        .staysFloat(int16Type);
    unary(registry.add(Opcode::LEAKY_RELU, "Keeps positive values and multiplies negative ones by alpha."),
          realTypes)
        .range("alpha", -largestFloat, largestFloat)
        .initially("alpha", 0.2);
    registry
        .add(Opcode::PRELU, "Keeps positive values and multiplies negative ones by a learned slope, which "
                            "broadcasts against the input.")
        .inputs({data("input", realTypes),
                 weights("alpha", realTypes).holds(content::channelSlope).sharingType()})
        .traits({Trait::ElementWise})
        .rule(broadcastInputs)
        .staysFloat(int16Type);
    unary(registry.add(Opcode::ELU, "Keeps positive values and turns a negative x into exp(x) - 1."),
          realTypes)
        .staysFloat(uint8Type | int16Type);
    unary(registry.add(Opcode::GELU,
                       "Weights each value by the chance that a standard normal variable is below it: x (1 + "
                       "erf(x / √2)) / 2. With approximate, a tanh of a cubic stands in for erf."),
          realTypes)
        .staysFloat(int16Type);
    unary(registry.add(Opcode::HARD_SWISH,
                       "Computes x × relu6(x + 3) / 6, a cheap likeness of x × sigmoid(x)."),
          realTypes)
        .staysFloat(int16Type);
    unary(registry.add(Opcode::LOGISTIC,
                       "The sigmoid 1 / (1 + exp(-x)), which maps each value to between 0 and 1."),
          realTypes)
        .fixedRange(0, 1);
    unary(registry.add(Opcode::TANH, "The hyperbolic tangent, which maps each value to between -1 and 1."),
          realTypes)
        .fixedRange(-1, 1);
    registry
        .add(Opcode::SOFTMAX,
             "Turns the last dimension into probabilities: exp(beta × x), divided by its sum. The "
             "schema's default for beta is 0, so it has to be written out.")
        .input(data("input", realTypes).minRank(1))
        .range("beta", -largestFloat, largestFloat)
        .initially("beta", 1)
        .rule(softmaxRule)
        .cost(normalizingCost)
        .fixedRange(0, 1);
    registry
        .add(Opcode::LOG_SOFTMAX,
             "The logarithm of the softmax over the last dimension, computed without losing small "
             "probabilities.")
        .input(data("input", realTypes).minRank(1))
        .rule(sameShape)
        .cost(normalizingCost)
        .staysFloat(int16Type)
        .fixedRange(-16, 0);
}

} // namespace circlet::ops
