// Operators that join tensors or cut one into several.

#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace circlet::ops {
namespace {

/// Lays the values of the inputs side by side, in `rows` rows.
void interleaveValues(RuleCall& call, std::int64_t rows) {
    const std::int64_t total = productOf(call.out().shape.value_or(Shape{dynamicDim}));
    if (!call.hasType(0, indexTypes) || total <= 0 || total > maxKnownValues || rows <= 0) {
        return;
    }
    std::vector<Values> parts;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        parts.push_back(call.values(slot));
    }
    Values values;
    for (std::int64_t row = 0; row < rows; ++row) {
        for (const Values& part : parts) {
            const std::int64_t length = std::ssize(part) / rows;
            values.insert(values.end(), part.begin() + row * length, part.begin() + (row + 1) * length);
        }
    }
    call.out().values = std::move(values);
}

/// The input that the others are measured against: one with elements, if there is any.
std::optional<Slot> referenceInput(const RuleCall& call) {
    std::optional<Slot> empty;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (call.ranked(slot) && call.count(slot) != 0) {
            return slot;
        }
        if (call.ranked(slot) && !empty) {
            empty = slot;
        }
    }
    return empty;
}

[[noreturn]] void rejectJoined(RuleCall& call, Slot slot, Slot reference, const Shape& expected,
                               std::size_t axis) {
    Diagnostic diagnostic = call.shapeProblem(slot, fmt::format("apart from axis {}, it must match {} ({})",
                                                                axis, call.definition().inputName(reference),
                                                                formatShape(call.shape(reference))));
    diagnostic.expected = formatShape(expected);
    if (call.count(slot) == 0) {
        diagnostic.code = nameOf(Code::EMPTY_INPUT);
        diagnostic.notes.emplace_back("it has no elements, so the result is the same without it");
    }
    call.relate(diagnostic, reference);
    call.end(std::move(diagnostic));
}

void concatenationRule(RuleCall& call) {
    const std::optional<Slot> reference = referenceInput(call);
    if (!reference) {
        return;
    }
    Shape output = call.shape(*reference);
    const std::size_t axis = call.axisOption("axis", output.size());
    output[axis] = dynamicDim;
    std::int64_t length = 0;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        if (call.ranked(slot) && !shapesAgree(call.shape(slot), output)) {
            rejectJoined(call, slot, *reference, output, axis);
        }
        for (std::size_t other = 0; other < output.size(); ++other) {
            output[other] =
                other == axis ? dynamicDim : either(output[other], call.dim(slot, static_cast<int>(other)));
        }
        length = plus(length, call.dim(slot, static_cast<int>(axis)));
    }
    output[axis] = length;
    const std::int64_t rows = productOf(std::span(output).first(axis));
    call.setShape(std::move(output));
    if (call.option("fused_activation_function") == 0) {
        interleaveValues(call, rows);
    }
}

void packRule(RuleCall& call) {
    const auto count = static_cast<std::int64_t>(call.inputCount());
    if (call.option("values_count") != count) {
        call.correctOption("values_count", count, "the number of inputs");
    }
    if (std::optional<Shape> output = commonShape(call)) {
        const std::size_t axis = call.axisOption("axis", output->size() + 1);
        const std::int64_t rows = productOf(std::span(*output).first(axis));
        output->insert(output->begin() + static_cast<std::ptrdiff_t>(axis), count);
        call.setShape(std::move(*output));
        interleaveValues(call, rows);
    }
}

/// Gives each output the input's shape with its own length along the axis, and its part of a vector's values.
void cutInto(RuleCall& call, Slot input, std::optional<std::size_t> axis, const Shape& lengths) {
    const auto& values = call.in(input).values;
    const bool follow = values && call.rank(input) == 1 && axis && isStatic(lengths);
    std::int64_t start = 0;
    for (Slot slot = 0; slot < lengths.size(); ++slot) {
        Shape shape = axis ? call.shape(input) : dynamicShape(call.rank(input));
        if (axis) {
            shape[*axis] = lengths[slot];
        }
        call.out(slot).shape = std::move(shape);
        if (follow) {
            call.out(slot).values = Values(values->begin() + start, values->begin() + start + lengths[slot]);
            start += lengths[slot];
        }
    }
}

void splitRule(RuleCall& call) {
    const std::size_t count = call.setOutputCountFrom("num_splits");
    const auto parts = static_cast<std::int64_t>(count);
    const auto axis = call.axis(0, call.rank(1));
    const std::int64_t size = axis ? call.shape(1)[*axis] : dynamicDim;
    if (axis && !mayDivide(parts, size)) {
        call.rejectShape(1, "dimension {} must be a multiple of {}, the number of parts", *axis, parts);
    }
    cutInto(call, 1, axis, Shape(count, over(size, parts)));
}

Shape splitLengths(RuleCall& call, std::int64_t size) {
    Shape lengths = call.sizes(1, -1);
    if (!call.in(1).hasAllValues()) {
        return lengths;
    }
    const auto wildcards = std::ranges::count(lengths, -1);
    const std::int64_t listed = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{wildcards});
    if (wildcards > 1) {
        call.rejectValue(1, "only one size may be -1");
    }
    if (known(size) && (wildcards == 0 ? listed != size : listed > size)) {
        call.rejectValue(1, "the sizes add up to {}, and input has {} along the axis", listed, size);
    }
    std::ranges::replace(lengths, -1, known(size) ? size - listed : dynamicDim);
    return lengths;
}

void splitVRule(RuleCall& call) {
    const std::size_t count = call.setOutputCountFrom("num_splits");
    call.requireCount(1, static_cast<std::int64_t>(count), "one for each output");
    const auto axis = call.axis(2, call.rank(0));
    cutInto(call, 0, axis, splitLengths(call, axis ? call.shape(0)[*axis] : dynamicDim));
}

void unpackRule(RuleCall& call) {
    const std::size_t count = call.setOutputCountFrom("num");
    const std::size_t axis = call.axisOption("axis", call.rank(0));
    call.requireDim(0, static_cast<int>(axis), static_cast<std::int64_t>(count), "the number of outputs");
    cutInto(call, 0, axis, Shape(count, 1));
    for (TensorFacts& output : call.outputs()) {
        if (output.shape) {
            output.shape->erase(output.shape->begin() + static_cast<std::ptrdiff_t>(axis));
        }
    }
}

void unpackStaticAxis(const Shape& dims, Options& options) {
    constexpr std::int64_t mostOutputs = 2048;
    pickStaticAxis(dims, options);
    if (const std::int64_t size = dims[options.integer("axis")]; size > 0 && size <= mostOutputs) {
        options.set("num", size);
    }
}

} // namespace

void defineJoining(Registry& registry) {
    registry.begin(Family::Shape);
    registry
        .add(Opcode::CONCATENATION,
             "Joins tensors end to end along one axis. They have the same rank, and the same size in "
             "every other dimension.")
        .input(data("inputs").variadic())
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(concatenationRule)
        .resizes(resize::linkConcatenation);
    registry
        .add(Opcode::PACK, "Stacks tensors of one shape along a new axis. values_count repeats the number of "
                           "inputs.")
        .input(data("inputs").variadic())
        .initially("values_count", 1)
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(packRule)
        .resizes(resize::linkPack);
    registry
        .add(Opcode::SPLIT,
             "Cuts a tensor into num_splits equal parts along one axis. The axis is the first input, "
             "and the data the second.")
        .inputs({structure("axis").holds(content::lastAxis), data("input").minRank(1)})
        .variadicOutputs()
        .positive({"num_splits"})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(splitRule)
        .resizes(resize::linkSplit);
    registry
        .add(Opcode::SPLIT_V,
             "Cuts a tensor along one axis into parts of the listed sizes. One size may be -1, which "
             "takes the rest.")
        .inputs({data("input").minRank(1), structure("size_splits").holds(content::lastSize).rank(1),
                 structure("axis").holds(content::lastAxis)})
        .variadicOutputs()
        .positive({"num_splits"})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(splitVRule)
        .resizes(resize::linkSplit, resize::adaptSplit);
    registry
        .add(Opcode::UNPACK,
             "Takes a tensor apart along one axis: there is one output for each index, without that "
             "dimension.")
        .input(data("input").minRank(1))
        .variadicOutputs()
        .positive({"num"})
        .traits({Trait::MovesData, Trait::FollowsValues})
        .rule(unpackRule)
        .resizes(resize::linkUnpack)
        .avoidDynamic(unpackStaticAxis);
}

} // namespace circlet::ops
