// Operators that make a tensor from little or nothing.

#include "core/ops/rules/common.h"

#include <cmath>

namespace circlet::ops {
namespace {

void fillRule(RuleCall& call) {
    call.requireSingle(1);
    const Shape output = call.sizes(0);
    call.setShape(output);
    const std::int64_t count = elementCount(output).value_or(INT64_MAX);
    if (call.in(1).values && count <= maxKnownValues) {
        call.out().values = Values(static_cast<std::size_t>(count), call.values(1).at(0));
    }
}

std::optional<double> numberIn(const TensorFacts& facts) {
    if (facts.values && facts.values->size() == 1 && facts.hasAllValues()) {
        return static_cast<double>(facts.values->front());
    }
    return facts.real;
}

std::int64_t rangeLength(RuleCall& call, double start, double limit, double delta) {
    // Kernels divide in the tensors' own precision, and the last step may depend on that.
    const double steps = call.hasType(0, float32Type)
                             ? static_cast<float>(limit - start) / static_cast<float>(delta)
                             : (limit - start) / delta;
    if (delta == 0 || steps < 0) {
        call.rejectValue(2, "it must lead from {} towards {}", start, limit);
    }
    if (std::isnan(steps) || steps > INT32_MAX) {
        call.rejectValue(2, "the number of steps from {} to {} must fit in 32 bits", start, limit);
    }
    return static_cast<std::int64_t>(std::ceil(steps));
}

void rangeRule(RuleCall& call) {
    for (Slot slot = 0; slot < 3; ++slot) {
        call.requireSingle(slot);
    }
    const auto start = numberIn(call.in(0));
    const auto limit = numberIn(call.in(1));
    const auto delta = numberIn(call.in(2));
    if (!start || !limit || !delta || call.failed()) {
        call.setShape({dynamicDim});
        return;
    }
    const std::int64_t length = rangeLength(call, *start, *limit, *delta);
    call.setShape({length});
    if (call.hasType(0, int32Type) && length <= maxKnownValues) {
        Values values;
        for (std::int64_t index = 0; index < length; ++index) {
            values.push_back(static_cast<std::int64_t>(*start + static_cast<double>(index) * *delta));
        }
        call.out().values = std::move(values);
    }
}

void randomRule(RuleCall& call) {
    call.chooseType(floatTypes, TensorType::FLOAT32);
    call.setShape(call.sizes(0));
}

void multinomialRule(RuleCall& call) {
    call.chooseType(indexTypes, TensorType::INT64);
    call.setShape({call.dim(0, 0), call.size(1)});
}

Define drawing(Define define, void (*rule)(RuleCall&)) {
    return define.options("RandomOptions").traits({Trait::Random}).rule(rule).cost(costPerOutput);
}

constexpr Input rangeBound(std::string_view name) {
    return operand(name, numberTypes, Role::Structure).sharingType();
}

} // namespace

void defineGenerators(Registry& registry) {
    registry.begin(Family::Other);
    registry.add(Opcode::FILL, "Makes a tensor of the given shape in which every element is value.")
        .inputs({structure("dims").holds(content::outputShape).rank(1), data("value")})
        .traits({Trait::FollowsValues})
        .rule(fillRule)
        .sharesScale()
        .resizes(resize::linkNothing, resize::adaptFill);
    registry
        .add(Opcode::ZEROS_LIKE,
             "Makes a tensor of zeros with the type and shape of the input, whose values are not "
             "read.")
        .input(data("input"))
        .rule(sameShape)
        .staysFloat();
    registry.add(Opcode::RANGE, "Counts from start in steps of delta, and stops before it reaches limit.")
        .inputs({rangeBound("start"), rangeBound("limit").holds(content::count),
                 rangeBound("delta").holds(content::count)})
        .traits({Trait::FollowsValues})
        .rule(rangeRule);
    drawing(
        registry.add(Opcode::RANDOM_UNIFORM,
                     "Makes a tensor of the given shape with random values from 0 up to 1. With both seeds "
                     "0, the values differ each time the model is loaded."),
        randomRule)
        .input(structure("shape").holds(content::outputShape).rank(1));
    drawing(registry.add(Opcode::RANDOM_STANDARD_NORMAL,
                         "Makes a tensor of the given shape with normally distributed values of mean 0 and "
                         "variance 1."),
            randomRule)
        .input(structure("shape").holds(content::outputShape).rank(1));
    drawing(
        registry.add(Opcode::MULTINOMIAL,
                     "Draws num_samples class indices for each row of logits, with the probabilities that "
                     "its softmax gives."),
        multinomialRule)
        .inputs({operand("logits", floatTypes).rank(2), structure("num_samples")});
}

} // namespace circlet::ops
