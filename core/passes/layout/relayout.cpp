#include "core/passes/layout/relayout.h"

#include "core/model/constants.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::passes {
namespace {

using enum BuiltinOperator;

/// Their shape operands have an entry, or a pair, for each dimension.
bool hasOperandsPerAxis(const Rewriter& rewriter, OpId id) {
    return rewriter.is(id, {PAD, PADV2, MIRROR_PAD, SLICE, STRIDED_SLICE, TILE});
}

bool picksAlongOneAxis(const Rewriter& rewriter, OpId id) {
    return rewriter.opcode(id) == GATHER && rewriter.dims(rewriter.input(id, 1)).size() == 1 &&
           rewriter.options(id).integer("batch_dims") == 0;
}

/// Such slopes can be quantised only while they run along the last dimension.
bool hasSlopesByChannel(const Rewriter& rewriter, OpId id) {
    const Shape slopes = rewriter.opcode(id) == PRELU ? rewriter.dims(rewriter.input(id, 1)) : Shape();
    return !slopes.empty() && slopes.back() > 1 && slopes.back() == elementCount(slopes);
}

bool namesAxes(const Operand& operand) {
    return operand.name == "axis" || operand.name == "axes";
}

bool structureCanFollow(const Rewriter& rewriter, OpId id, std::size_t rank) {
    const OperatorDefinition& definition = *findDefinition(rewriter.model(), id);
    for (std::size_t slot = 0; slot < definition.inputs.size(); ++slot) {
        const Operand& operand = definition.inputs[slot];
        if (operand.role != Role::Structure || (!namesAxes(operand) && !hasOperandsPerAxis(rewriter, id))) {
            continue;
        }
        const TensorId tensor = rewriter.input(id, slot);
        if (!rewriter.integers(tensor) ||
            (!namesAxes(operand) && rewriter.dims(tensor).at(0) != static_cast<std::int64_t>(rank))) {
            return false;
        }
    }
    const auto isClear = [&](const char* mask) { return rewriter.options(id).integer(mask) == 0; };
    return rewriter.opcode(id) != STRIDED_SLICE ||
           (isClear("ellipsis_mask") && isClear("new_axis_mask") && isClear("shrink_axis_mask"));
}

/// Whether the axes that a reduction leaves are in the same order in both layouts.
bool leavesAxesInOrder(const Rewriter& rewriter, OpId id, const Permutation& permutation) {
    const std::vector<bool> reduced =
        axisMask(rewriter.integers(rewriter.input(id, 1)).value_or(Shape()), permutation.size());
    Permutation left;
    for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
        if (!reduced[axis]) {
            left.push_back(permutation[axis]);
        }
    }
    return std::ranges::is_sorted(left);
}

bool tensorsCanFollow(const Rewriter& rewriter, OpId id, std::size_t rank) {
    constexpr std::uint64_t mostTransposedBytes = 16 << 20;
    const Model& model = rewriter.model();
    const auto fits = [&](TensorId tensor) {
        const Tensor& part = model.tensor(tensor);
        if (isPerChannel(part) || part.isVariable) {
            return false;
        }
        if (!model.isConstant(tensor)) {
            return part.shape.size() == rank;
        }
        return part.shape.size() <= rank && elementSize(part.type) > 0 &&
               model.data(tensor).size() <= mostTransposedBytes && !whyUnreadable(model, tensor);
    };
    const std::vector<std::size_t> slots = layoutInputs(rewriter, id);
    return !slots.empty() &&
           std::ranges::all_of(slots, [&](std::size_t slot) { return fits(rewriter.input(id, slot)); }) &&
           (!handsOnLayout(rewriter, id) || std::ranges::all_of(model.op(id).outputs, fits));
}

std::int64_t movedAxis(std::int64_t axis, const Permutation& permutation) {
    return permutation[axis < 0 ? axis + std::ssize(permutation) : axis];
}

Array movedOperand(const Array& old, bool isAxes, const Permutation& permutation) {
    std::vector<std::int64_t> values = old.toIntegers();
    const std::size_t width = values.size() / permutation.size();
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::int64_t value = old.integer(static_cast<std::int64_t>(index));
        if (isAxes) {
            values[index] = movedAxis(value, permutation);
        } else {
            values[static_cast<std::size_t>(permutation[index / width]) * width + index % width] = value;
        }
    }
    return Array::ofIntegers(old.type(), old.shape(), values);
}

void moveOptions(Rewriter& rewriter, OpId id, const Permutation& permutation) {
    if (rewriter.is(id, {CONCATENATION, GATHER})) {
        rewriter.setOption(id, "axis", movedAxis(rewriter.options(id).integer("axis"), permutation));
    } else if (rewriter.opcode(id) == STRIDED_SLICE) {
        for (const char* field : {"begin_mask", "end_mask"}) {
            std::int64_t mask = 0;
            for (std::size_t axis = 0; axis < permutation.size(); ++axis) {
                mask |= (rewriter.options(id).integer(field) >> axis & 1) << permutation[axis];
            }
            rewriter.setOption(id, field, mask);
        }
    }
}

} // namespace

bool isPerChannel(const Tensor& tensor) {
    return tensor.quantization && (tensor.quantization->scale.size() > 1 ||
                                   tensor.quantization->details.kind != QuantizationDetails::Kind::None);
}

bool canRelayout(const Rewriter& rewriter, OpId id, const Permutation& permutation) {
    constexpr std::size_t highestRank = 16;
    if (!rewriter.inScope(id) || permutation.size() > highestRank) {
        return false;
    }
    const Model& model = rewriter.model();
    if (!hasTrait(model, id, Trait::ElementWise) && !hasTrait(model, id, Trait::Reduces) &&
        !hasOperandsPerAxis(rewriter, id) && !rewriter.is(id, {CONCATENATION, SPLIT, SPLIT_V}) &&
        !picksAlongOneAxis(rewriter, id)) {
        return false;
    }
    if (hasSlopesByChannel(rewriter, id) && permutation.back() != std::ssize(permutation) - 1) {
        return false;
    }
    return tensorsCanFollow(rewriter, id, permutation.size()) &&
           structureCanFollow(rewriter, id, permutation.size()) &&
           (handsOnLayout(rewriter, id) || leavesAxesInOrder(rewriter, id, permutation));
}

std::vector<std::size_t> layoutInputs(const Rewriter& rewriter, OpId id) {
    const Model& model = rewriter.model();
    const OperatorDefinition& definition = *findDefinition(model, id);
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < model.op(id).inputs.size(); ++slot) {
        const TensorId tensor = rewriter.input(id, slot);
        const bool isScalar = model.tensor(tensor).shape.empty() ||
                              (model.isConstant(tensor) && elementCount(model.tensor(tensor).shape) == 1 &&
                               rewriter.opcode(id) != CONCATENATION);
        if (!definition.input(slot)->isIndex() && !isScalar) {
            slots.push_back(slot);
        }
    }
    return slots;
}

bool handsOnLayout(const Rewriter& rewriter, OpId id) {
    return id.valid() &&
           (!hasTrait(rewriter.model(), id, Trait::Reduces) || rewriter.options(id).flag("keep_dims"));
}

void relayoutOperands(Rewriter& rewriter, OpId id, const Permutation& permutation) {
    const OperatorDefinition& definition = *findDefinition(rewriter.model(), id);
    for (const std::size_t slot : layoutInputs(rewriter, id)) {
        if (rewriter.model().isConstant(rewriter.input(id, slot))) {
            const Array values = readConstant(rewriter.model(), rewriter.input(id, slot));
            Shape full = values.shape();
            full.insert(full.begin(), permutation.size() - full.size(), 1);
            rewriter.setConstant(id, slot, values.reshaped(full).transposed(inverseOf(permutation)));
        }
    }
    for (std::size_t slot = 0; slot < definition.inputs.size(); ++slot) {
        const Operand& operand = definition.inputs[slot];
        if (operand.role == Role::Structure && (namesAxes(operand) || hasOperandsPerAxis(rewriter, id))) {
            rewriter.setConstant(id, slot,
                                 movedOperand(readConstant(rewriter.model(), rewriter.input(id, slot)),
                                              namesAxes(operand), permutation));
        }
    }
    moveOptions(rewriter, id, permutation);
}

} // namespace circlet::passes
