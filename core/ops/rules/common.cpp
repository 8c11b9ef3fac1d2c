#include "core/ops/rules/common.h"

#include "core/base/checked.h"
#include "core/ops/codes.h"
#include "core/ops/geometry.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet::ops {
namespace {

[[noreturn]] void rejectAgainstEarlier(RuleCall& call, Slot slot, std::string_view must,
                                       const Shape& earlier) {
    const std::string others = slot == 1 ? call.definition().inputName(0) : "the inputs before it";
    Diagnostic diagnostic =
        call.shapeProblem(slot, fmt::format("{} {}, the shape of {}", must, formatShape(earlier), others));
    call.relate(diagnostic, 0);
    call.end(std::move(diagnostic));
}

} // namespace

void sameShape(RuleCall& call) {
    call.out().shape = call.in(0).shape;
}

void broadcastInputs(RuleCall& call) {
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (!call.ranked(slot)) {
            return;
        }
    }
    Shape shape = call.shape(0);
    for (Slot slot = 1; slot < call.inputCount(); ++slot) {
        if (call.shape(slot) == shape) {
            continue;
        }
        std::optional<Shape> wider = broadcastShapes(shape, call.shape(slot));
        if (!wider) {
            rejectAgainstEarlier(call, slot, "it must broadcast with", shape);
        }
        shape = std::move(*wider);
    }
    call.setShape(std::move(shape));
}

std::optional<Shape> commonShape(RuleCall& call) {
    std::optional<Shape> common;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (!call.ranked(slot)) {
            continue;
        }
        const Shape& shape = call.shape(slot);
        if (!common) {
            common = shape;
        } else if (!shapesAgree(*common, shape)) {
            rejectAgainstEarlier(call, slot, "it must be", *common);
        }
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            (*common)[axis] = either((*common)[axis], shape[axis]);
        }
    }
    return common;
}

Define unary(Define define, TypeSet types) {
    return define.input(data("input", types)).traits({Trait::ElementWise}).rule(sameShape);
}

Define binary(Define define, TypeSet types) {
    return define.inputs({data("x", types), data("y", types).holds(content::one)})
        .traits({Trait::ElementWise})
        .rule(broadcastInputs);
}

void pickStaticAxis(const Shape& dims, Options& options) {
    const auto fixed = std::ranges::find_if(dims, [](std::int64_t size) { return size > 0; });
    options.set("axis", fixed != dims.end() ? fixed - dims.begin() : 0);
}

std::int64_t slidWindow(RuleCall& call, int axis, std::int64_t window, WindowFields fields) {
    const auto padding = call.options().choice<Padding>("padding");
    const std::int64_t input = call.dim(0, axis);
    if (!known(input) || (!known(window) && padding == Padding::VALID)) {
        return dynamicDim;
    }
    const std::int64_t dilation = fields.dilation.empty() ? 1 : call.option(fields.dilation);
    const std::int64_t size =
        windowAxis(padding, input, either(window, 1), call.option(fields.stride), dilation).output;
    if (size <= 0 && input > 0) {
        call.rejectShape(0, "with VALID padding, dimension {} must be at least {}, the extent of the window",
                         axis, (window - 1) * dilation + 1);
    }
    return std::max<std::int64_t>(size, 0);
}

std::vector<bool> namedAxes(RuleCall& call, Slot slot, std::size_t rank) {
    const Values axes = call.values(slot);
    if (!std::ranges::all_of(axes, [&](auto axis) { return normalizedAxis(axis, rank).has_value(); })) {
        call.rejectValue(slot, "for rank {0} each axis must be from -{0} to {1}", rank,
                         static_cast<int>(rank) - 1);
    }
    return axisMask(axes, rank);
}

void requireIndicesBelow(RuleCall& call, Slot slot, const Shape& bounds) {
    const auto& values = call.in(slot).values;
    for (std::size_t position = 0; values && !bounds.empty() && position < values->size(); ++position) {
        const std::int64_t index = (*values)[position];
        const std::int64_t bound = bounds[position % bounds.size()];
        if (index != unknownValue && index < 0) {
            call.rejectValue(slot, "{} is negative", index);
        }
        if (known(bound) && index >= bound) {
            call.rejectValue(slot, "{} must be below {}", index, bound);
        }
    }
}

std::int64_t clusterRows(RuleCall& call, Slot slot) {
    const Shape clusters = call.sizes(slot);
    std::int64_t rows = 0;
    for (std::size_t index = 1; index < clusters.size(); index += 2) {
        rows = plus(rows, clusters[index]);
    }
    return rows;
}

std::optional<Array> valueArray(const RuleCall& call, Slot slot) {
    const TensorFacts& facts = call.in(slot);
    if (!facts.values || !facts.shape || elementCount(*facts.shape) != std::ssize(*facts.values)) {
        return std::nullopt;
    }
    return Array::of(*facts.shape, *facts.values);
}

void combineValues(RuleCall& call, std::optional<std::int64_t> (*combine)(std::int64_t, std::int64_t)) {
    const auto x = valueArray(call, 0);
    const auto y = x ? valueArray(call, 1) : std::nullopt;
    const auto& shape = call.out().shape;
    if (!x || !y || !shape || productOf(*shape) > maxKnownValues || !call.hasType(0, indexTypes)) {
        return;
    }
    if (call.options().has("fused_activation_function") && call.option("fused_activation_function") != 0) {
        return;
    }
    Values result = x->strided(*shape, broadcastStrides(x->shape(), *shape)).toIntegers();
    const Values right = y->strided(*shape, broadcastStrides(y->shape(), *shape)).toIntegers();
    for (std::size_t index = 0; index < result.size(); ++index) {
        const bool both = result[index] != unknownValue && right[index] != unknownValue;
        result[index] = both ? combine(result[index], right[index]).value_or(unknownValue) : unknownValue;
    }
    call.out().values = std::move(result);
}

void rejectCustomOptions(RuleCall& call, std::string_view why) {
    Diagnostic diagnostic =
        call.problem(Code::CUSTOM_OPTIONS,
                     fmt::format("the custom options of {} are wrong: {}", call.definition().name, why));
    diagnostic.place.field = "custom_options";
    call.end(std::move(diagnostic));
}

std::int64_t workOf(std::span<const std::int64_t> sizes) {
    std::int64_t work = 1;
    for (const std::int64_t size : sizes) {
        work = checkedMultiply(work, either(size, 1)).value_or(INT64_MAX);
    }
    return work;
}

std::int64_t inputWork(const RuleCall& call, Slot slot) {
    return call.ranked(slot) ? workOf(call.shape(slot)) : 0;
}

std::int64_t outputWork(const RuleCall& call) {
    const auto& shape = call.out().shape;
    return shape ? workOf(*shape) : 0;
}

Cost arithmeticCost(std::initializer_list<std::int64_t> factors) {
    return {.operations = workOf(factors)};
}

Cost productCost(std::initializer_list<std::int64_t> factors) {
    const std::int64_t products = workOf(factors);
    return {products, checkedMultiply(products, 2).value_or(INT64_MAX)};
}

Cost costPerOutput(const RuleCall& call) {
    return {.operations = outputWork(call)};
}

Cost costPerInput(const RuleCall& call) {
    return {.operations = inputWork(call)};
}

Cost normalizingCost(const RuleCall& call) {
    return arithmeticCost({inputWork(call), 4});
}

} // namespace circlet::ops
