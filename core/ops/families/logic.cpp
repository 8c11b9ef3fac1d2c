#include "core/ops/rules/common.h"
#include "core/ops/rules/scales.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void comparisonRule(RuleCall& call) {
    call.out().type = TensorType::BOOL;
    broadcastInputs(call);
}

Define comparison(Define define, TypeSet types) {
    return binary(define, types).rule(comparisonRule);
}

void warnOfUnequalChoices(RuleCall& call) {
    warnOfOtherScale(call, 1);
    warnOfOtherScale(call, 2);
}

void broadcastingSelectRule(RuleCall& call) {
    warnOfUnequalChoices(call);
    broadcastInputs(call);
}

void selectRule(RuleCall& call) {
    warnOfUnequalChoices(call);
    const Shape& shape = call.shape(1);
    call.requireShape(2, shape, "the shape of then");
    call.setShape(shape);
    const bool picksRows = call.rank(0) == 1 && !shape.empty() && !differ(call.dim(0, 0), shape[0]);
    if (call.rank(0) != 0 && !picksRows) {
        call.requireShape(0, shape, "the shape of then, or hold one value for each row of it");
    }
}

void bucketizeRule(RuleCall& call) {
    call.out().type = TensorType::INT32;
    sameShape(call);
    if (!std::ranges::is_sorted(call.options().reals("boundaries"))) {
        call.rejectOption("boundaries", "it must be sorted");
    }
}

} // namespace

void defineLogic(Registry& registry) {
    constexpr TypeSet ordered = realTypes | integerTypes | boolType;
    registry.begin(Family::Logic);
    comparison(registry.add(Opcode::EQUAL, "True where x equals y, with broadcasting."), anyType);
    comparison(registry.add(Opcode::NOT_EQUAL, "True where x differs from y, with broadcasting."), anyType);
    comparison(registry.add(Opcode::LESS, "True where x is less than y, with broadcasting."), ordered);
    comparison(
        registry.add(Opcode::LESS_EQUAL, "True where x is less than or equal to y, with broadcasting."),
        ordered);
    comparison(registry.add(Opcode::GREATER, "True where x is greater than y, with broadcasting."), ordered);
    comparison(
        registry.add(Opcode::GREATER_EQUAL, "True where x is greater than or equal to y, with broadcasting."),
        ordered);
    binary(registry.add(Opcode::LOGICAL_AND, "True where both inputs are true, with broadcasting."),
           boolType);
    binary(registry.add(Opcode::LOGICAL_OR, "True where either input is true, with broadcasting."), boolType);
    unary(registry.add(Opcode::LOGICAL_NOT, "Turns true into false and false into true."), boolType);
    binary(registry.add(Opcode::BITWISE_XOR,
                        "The exclusive or of the bits of two integer tensors, with broadcasting."),
           integerTypes);
    binary(
        registry.add(Opcode::RIGHT_SHIFT,
                     "Shifts the bits of x right by y places, with broadcasting. A signed number keeps its "
                     "sign."),
        integerTypes);
    registry
        .add(Opcode::SELECT,
             "Takes each element from then where the condition is true, and from else where it is "
             "false. The two have one shape; the condition has that shape too, or is a scalar, or "
             "picks whole rows.")
        .inputs({operand("condition", boolType), data("then"), data("else")})
        .rule(selectRule)
        .cost(costPerOutput)
        .sharesScale();
    registry
        .add(Opcode::SELECT_V2,
             "Takes each element from then where the condition is true, and from else where it is "
             "false. All three inputs broadcast.")
        .inputs({operand("condition", boolType), data("then"), data("else")})
        .traits({Trait::ElementWise})
        .rule(broadcastingSelectRule)
        .sharesScale();
    unary(registry.add(Opcode::BUCKETIZE,
                       "For each element, the number of the sorted boundaries that are not above it."),
          floatTypes | indexTypes)
        .rule(bucketizeRule);
}

} // namespace circlet::ops
