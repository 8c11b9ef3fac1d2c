#include "core/builder/builder.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

using enum BuiltinOperator;

/// The same operator on other shapes: by slot, the shapes of its data and the values of its constants.
struct RankPlan {
    std::map<std::size_t, Shape> shapes;
    std::map<std::size_t, Array> operands;
};

std::int64_t sizeOfAll(std::span<const std::int64_t> sizes) {
    return elementCount(sizes).value_or(0);
}

Array int32Values(Shape shape, const Shape& values) {
    return Array::ofIntegers(TensorType::INT32, std::move(shape), values);
}

std::optional<RankPlan> planRmsNorm(const Shape& input) {
    if (input.size() == 3 || input.size() == 4) {
        return std::nullopt;
    }
    return RankPlan{{{0, {1, sizeOfAll(input) / input.back(), input.back()}}}};
}

std::optional<RankPlan> planBatchMatMul(const Shape& x, const Shape& y) {
    const auto xBatch = std::span(x).first(x.size() - 2);
    const auto yBatch = std::span(y).first(y.size() - 2);
    const bool pairUp =
        std::ranges::equal(xBatch, yBatch) || sizeOfAll(xBatch) == 1 || sizeOfAll(yBatch) == 1;
    if (std::max(x.size(), y.size()) <= 4 || !pairUp) {
        return std::nullopt;
    }
    return RankPlan{{{0, {sizeOfAll(xBatch), x[x.size() - 2], x.back()}},
                     {1, {sizeOfAll(yBatch), y[y.size() - 2], y.back()}}}};
}

/// Drops the dimensions of size 1, and merges those that stay neighbours.
std::optional<RankPlan> planTranspose(const Shape& input, Shape permutation) {
    constexpr std::size_t highestRank = 5;
    for (std::int64_t& axis : permutation) {
        axis += axis < 0 ? std::ssize(input) : 0;
    }
    std::erase_if(permutation, [&](std::int64_t axis) { return input[axis] == 1; });
    std::map<std::int64_t, std::int64_t> sizeOfRun;
    Shape runStarts;
    for (std::size_t index = 0; index < permutation.size(); ++index) {
        const std::int64_t axis = permutation[index];
        const std::int64_t previous = index > 0 ? permutation[index - 1] : axis;
        if (previous >= axis || sizeOfAll(std::span(input).subspan(previous + 1, axis - previous - 1)) != 1) {
            runStarts.push_back(axis);
            sizeOfRun[axis] = 1;
        }
        sizeOfRun[runStarts.back()] *= input[axis];
    }
    if (input.size() <= highestRank || runStarts.size() > highestRank || runStarts.empty()) {
        return std::nullopt;
    }
    RankPlan plan;
    for (const auto& run : sizeOfRun) {
        plan.shapes[0].push_back(run.second);
    }
    for (std::int64_t& start : runStarts) {
        start = std::distance(sizeOfRun.begin(), sizeOfRun.find(start));
    }
    plan.operands[1] = int32Values({std::ssize(runStarts)}, runStarts);
    return plan;
}

/// A box with a margin before and after it in each dimension: what PAD adds, or what SLICE leaves out.
struct Margins {
    Shape sizes;
    Shape before;
    Shape after;
};

/// A dimension without margins merges into the one before it, whose margins grow by its size.
std::optional<Margins> mergedMargins(const Margins& box) {
    constexpr std::size_t highestRank = 4;
    Margins merged;
    for (std::size_t axis = 0; axis < box.sizes.size(); ++axis) {
        if (axis > 0 && box.before[axis] == 0 && box.after[axis] == 0) {
            for (Shape* list : {&merged.sizes, &merged.before, &merged.after}) {
                list->back() *= box.sizes[axis];
            }
        } else {
            merged.sizes.push_back(box.sizes[axis]);
            merged.before.push_back(box.before[axis]);
            merged.after.push_back(box.after[axis]);
        }
    }
    return box.sizes.size() > highestRank && merged.sizes.size() <= highestRank ? std::optional(merged)
                                                                                : std::nullopt;
}

std::optional<RankPlan> planPad(const Shape& input, const Shape& paddings) {
    Margins box{input};
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        box.before.push_back(paddings[2 * axis]);
        box.after.push_back(paddings[2 * axis + 1]);
    }
    const auto merged = mergedMargins(box);
    if (!merged) {
        return std::nullopt;
    }
    Shape pairs;
    for (std::size_t axis = 0; axis < merged->sizes.size(); ++axis) {
        pairs.insert(pairs.end(), {merged->before[axis], merged->after[axis]});
    }
    return RankPlan{{{0, merged->sizes}}, {{1, int32Values({std::ssize(merged->sizes), 2}, pairs)}}};
}

std::optional<RankPlan> planSlice(const Shape& input, const Shape& begin, const Shape& output) {
    Margins box{input, begin};
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        box.after.push_back(input[axis] - begin[axis] - output[axis]);
    }
    const auto merged = mergedMargins(box);
    if (!merged) {
        return std::nullopt;
    }
    Shape sizes = merged->sizes;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        sizes[axis] -= merged->before[axis] + merged->after[axis];
    }
    const Shape length{std::ssize(sizes)};
    return RankPlan{{{0, merged->sizes}},
                    {{1, int32Values(length, merged->before)}, {2, int32Values(length, sizes)}}};
}

/// ONE wants exactly one dimension after the one or two that the blocks divide.
std::optional<RankPlan> planBlocks(const Shape& input, std::size_t blockRank) {
    if (blockRank < 1 || blockRank > 2 || input.size() == blockRank + 2) {
        return std::nullopt;
    }
    Shape shape(input.begin(), input.begin() + static_cast<std::ptrdiff_t>(blockRank) + 1);
    shape.push_back(sizeOfAll(std::span(input).subspan(blockRank + 1)));
    return RankPlan{{{0, shape}}};
}

/// Static, not empty, small enough for merged sizes to fit in 32 bits, and with one scale at most.
bool canBeReshaped(const Model& model, TensorId id) {
    const TensorFacts facts = storedFacts(model, id);
    const std::int64_t count = facts.shape && !facts.shape->empty() ? sizeOfAll(*facts.shape) : 0;
    return count > 0 && count <= INT32_MAX && (!facts.quantization || facts.quantization->scale.size() == 1);
}

std::optional<RankPlan> rankPlanOf(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition == nullptr || !canBeReshaped(model, op.input(0)) || !canBeReshaped(model, op.output()) ||
        model.producers(op.output()).size() != 1 || check(model, *definition, op).firstError() != nullptr) {
        return std::nullopt;
    }
    const Opcode opcode = definition->opcode;
    const Shape& input = model.tensor(op.input(0)).shape;
    // An empty shape may stand for an unknown one, against which no operand was checked.
    if (input.empty()) {
        return std::nullopt;
    }
    if (opcode == RMS_NORM) {
        return planRmsNorm(input);
    }
    if (opcode == BATCH_MATMUL) {
        return canBeReshaped(model, op.input(1)) ? planBatchMatMul(input, model.tensor(op.input(1)).shape)
                                                 : std::nullopt;
    }
    const auto operand = constantIntegers(model, op.input(1));
    if (!operand || model.tensor(op.input(1)).isQuantized()) {
        return std::nullopt;
    }
    if (opcode == TRANSPOSE) {
        return planTranspose(input, *operand);
    }
    if (opcode == PAD || opcode == PADV2) {
        return planPad(input, *operand);
    }
    if (opcode == SLICE && model.isConstant(op.input(2))) {
        return planSlice(input, *operand, model.tensor(op.output()).shape);
    }
    return opcode == SPACE_TO_BATCH_ND || opcode == BATCH_TO_SPACE_ND ? planBlocks(input, operand->size())
                                                                      : std::nullopt;
}

} // namespace

bool canLowerRank(const Model& model, OpId id) {
    return rankPlanOf(model, id).has_value();
}

void lowerRank(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const std::optional<RankPlan> plan = rankPlanOf(model, id);
    if (!plan) {
        fail("the rank of {} cannot be changed by reshaping", objectName(model, Object::of(id)));
    }
    Operator op = model.op(id);
    const TensorId result = op.output();
    const Tensor stored = model.tensor(result);
    Builder builder(editor, model.subgraphOf(id));
    builder.insertBefore(id);
    builder.setNamePrefix(stored.name + "/");
    editor.setCurrentOrigins(op.origins);
    for (const auto& [slot, shape] : plan->shapes) {
        op.inputs[slot] =
            builder.add(RESHAPE, {op.inputs[slot], builder.integers(shape)}, {{"new_shape", shape}});
    }
    for (const auto& [slot, values] : plan->operands) {
        op.inputs[slot] = builder.constant(values);
    }
    const Shape inner = infer(model, *findDefinition(model, op), op).outputs.at(0).shape.value_or(Shape());
    op.outputs[0] = builder.tensor({}, stored.type, inner, stored.quantization);
    builder.insertBefore(model.next(id));
    const TensorId shape = builder.integers(stored.shape);
    const Operator old = model.op(id);
    editor.setOperator(id, op);
    builder.add(RESHAPE, {op.output(), shape}, {{"new_shape", stored.shape}}, result);
    editor.setCurrentOrigins({});
    for (const TensorId input : old.inputs) {
        removeIfUnused(editor, input);
    }
}

} // namespace circlet
