#include "core/edit/new_operator.h"

#include "core/builder/builder.h"
#include "core/edit/boundary.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/ranges.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/ops/contents.h"
#include "core/ops/inference.h"

#include <algorithm>

namespace circlet {
namespace {

using ops::Surroundings;

TensorType fittingType(const Operand& operand, TensorType wanted) {
    const std::vector<TensorType> members = operand.types.members();
    return operand.types.contains(wanted) || members.empty() ? wanted : members.front();
}

TensorType operandType(const Operand& operand, const Tensor& input) {
    const bool wide = input.type == TensorType::INT16;
    if (operand.isIndex()) {
        return fittingType(operand, TensorType::INT32);
    }
    if (input.isQuantized() && operand.role == Role::Bias) {
        return wide ? TensorType::INT64 : TensorType::INT32;
    }
    return fittingType(operand, wide && operand.role == Role::Weights ? TensorType::INT8 : input.type);
}

/// Zeros fit any scale, and kernels lose least on one that is near their other input's.
void quantizeDefault(EditCall& call, Use input, const Operand& operand, const Array& values,
                     const Surroundings& around) {
    const TensorId id = tensorAt(call.model(), input);
    const TensorType type = call.model().tensor(id).type;
    const bool isZero = values == Array(values.type(), values.shape());
    const auto accumulator =
        operand.role == Role::Bias ? quantized::accumulatorOf(call.model(), input.op) : std::nullopt;
    if (isZero && (accumulator || type == around.input.type)) {
        call.editor().changeTensor(id, [&](Tensor& tensor) {
            tensor.quantization = accumulator.value_or(Grid::of(*around.input.quantization).quantization());
        });
        quantized::storeAtGivenScales(call, id, values);
    } else {
        quantized::storeAtNewScales(call.editor(), id, values, type);
    }
}

/// Where the default depends on a dynamic dimension, adds the operators that compute it, in front of
/// `reader`. None where a constant will do.
TensorId addComputedDefault(Editor& editor, OpId reader, const Operand& operand, const Surroundings& around) {
    using enum ops::Content::Computed;
    const auto kind =
        operand.content != nullptr && around.inputId.valid() ? operand.content->computed : Never;
    const Shape dims = around.input.dims();
    if (kind == Never || isStatic(dims)) {
        return {};
    }
    const std::int64_t axis = around.pickedAxis();
    const bool needsRun = kind == NewShape    ? std::ranges::count(dims, dynamicDim) > 1
                          : kind == ImageSize ? dims.size() == 4 && !isStatic(std::span(dims).subspan(1, 2))
                                              : kind == Sizes || dims[axis] == dynamicDim;
    if (!needsRun) {
        return {};
    }
    Builder b(editor, editor.model().subgraphOf(reader));
    b.insertBefore(reader);
    b.setNamePrefix(std::string(editor.model().name(reader)) + "/");
    const TensorId sizes = b.add(Opcode::SHAPE, {around.inputId}, {{"out_type", TensorType::INT32}});
    const auto number = [&](std::int64_t value) {
        return b.scalar(TensorType::INT32, static_cast<double>(value));
    };
    const auto some = [&](std::int64_t first, std::int64_t count) {
        return b.add(Opcode::SLICE, {sizes, b.integers({first}), b.integers({count})});
    };
    const auto size = [&] { return b.add(Opcode::GATHER, {sizes, number(axis)}); };
    const auto positions = [&] { return b.add(Opcode::RANGE, {number(0), size(), number(1)}); };
    switch (kind) {
    case ImageSize: return some(1, 2);
    case Positions: return positions();
    case Rows: return b.add(Opcode::EXPAND_DIMS, {positions(), number(1)});
    case Count: return size();
    case Ones: return b.add(Opcode::FILL, {some(axis, 1), number(1)});
    default: return sizes;
    }
}

void addInputOperand(EditCall& call, Use input, const Operand& operand, const Tensor& like) {
    Tensor tensor{.name = call.freshName(std::string(operand.name)), .type = operandType(operand, like)};
    Shape dims = like.dims();
    if (operand.content == &ops::content::diagonal && dims.size() >= 2) {
        dims.end()[-2] = std::min(dims.end()[-2], dims.back());
        dims.pop_back();
    }
    dims.resize(static_cast<std::size_t>(
                    std::clamp<std::int64_t>(std::ssize(dims), operand.minRank, operand.maxRank)),
                1);
    tensor.setDims(dims);
    tensor.quantization = tensor.type == like.type ? like.quantization : Shared<Quantization>();
    tensor.isVariable = operand.role == Role::State;
    const TensorId id = call.editor().addTensor(call.model().subgraphOf(input.op), tensor);
    reconnect(call.editor(), input, id);
    if (!tensor.isVariable) {
        addToBoundary(call.editor(), Side::Inputs, id);
    }
}

/// For a new QUANTIZE.
Quantization quantizationFor(EditCall& call, TensorId input, TensorType type) {
    if (const auto encoding = quantized::quantizedEncodingOf(call.model(), input);
        encoding && isInteger(type)) {
        return encoding->as(type).grid.quantization();
    }
    if (const auto range = quantized::knownRange(call.model(), input); range && isInteger(type)) {
        return quantized::Encoding::covering(*range, type).grid.quantization();
    }
    call.addNote("nothing tells the range of the values that the QUANTIZE reads, so it rounds them to whole "
                 "numbers until you set the scale of its output");
    return Grid().quantization();
}

/// A quantised result starts with the input's scale; `restoreQuantization` gives it another if it needs one.
Tensor outputLike(EditCall& call, const TensorFacts& facts, const Surroundings& around,
                  std::optional<TensorType> type) {
    const bool quantizes = around.definition.opcode == Opcode::QUANTIZE;
    const TensorType usual = quantizes ? TensorType::INT8 : around.input.type;
    Tensor tensor{.type = facts.type.value_or(type.value_or(usual)), .quantization = facts.quantization};
    tensor.setDims(facts.shape.value_or(around.input.dims()));
    if (quantizes) {
        tensor.quantization = quantizationFor(call, around.inputId, tensor.type);
    } else if (!tensor.quantization && around.input.isQuantized() && tensor.type == around.input.type) {
        tensor.quantization = around.input.quantization;
    }
    return tensor;
}

const OperatorDefinition& requiredDefinition(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    if (definition == nullptr) {
        fail("nothing is known about the operands of this type of operator");
    }
    return *definition;
}

} // namespace

std::size_t mainInputSlot(const OperatorDefinition& definition, TensorType type) {
    const std::vector<Operand>& inputs = definition.inputs;
    const auto takesIt = [&](const Operand& operand) {
        return operand.role == Role::Data && operand.types.contains(type);
    };
    auto found = std::ranges::find_if(inputs, takesIt);
    found = found != inputs.end() ? found : std::ranges::find(inputs, Role::Data, &Operand::role);
    return found != inputs.end() ? static_cast<std::size_t>(found - inputs.begin()) : 0;
}

void addDefaultOperand(EditCall& call, Use input) {
    const OperatorDefinition& definition = requiredDefinition(call.model(), input.op);
    const Operand* operand = definition.input(static_cast<std::size_t>(input.slot));
    if (operand == nullptr) {
        fail("{} takes no more than {} inputs", definition.name, definition.inputs.size());
    }
    const Surroundings around(call.model(), definition, call.model().op(input.op));
    if (const TensorId computed = addComputedDefault(call.editor(), input.op, *operand, around);
        computed.valid()) {
        reconnect(call.editor(), input, computed);
        return;
    }
    const std::optional<Array> values = ops::initialValues(*operand, around);
    if (!values || operand->role == Role::State) {
        addInputOperand(call, input, *operand, around.input);
        return;
    }
    const TensorId id = addOperand(call, input, values->converted(operandType(*operand, around.input)));
    if (around.input.isQuantized() && !operand->isIndex() && isInteger(call.model().tensor(id).type)) {
        quantizeDefault(call, input, *operand, *values, around);
    }
}

void addMissingOperands(EditCall& call, OpId id) {
    const OperatorDefinition& definition = requiredDefinition(call.model(), id);
    for (std::size_t slot = 0; slot < definition.inputs.size(); ++slot) {
        const Operand& operand = definition.inputs[slot];
        const bool usual = !operand.optional || operand.name == "bias" || operand.role == Role::Structure;
        if (usual && call.model().op(id).input(slot).isNone()) {
            addDefaultOperand(call, {id, static_cast<int>(slot)});
        }
    }
}

void addMissingOutputs(EditCall& call, OpId id, const std::string& name, std::optional<TensorType> type) {
    const OperatorDefinition& definition = requiredDefinition(call.model(), id);
    Operator op = call.model().op(id);
    const Surroundings around(call.model(), definition, op);
    std::vector<TensorFacts> facts = infer(call.model(), definition, op).outputs;
    facts.resize(std::max(facts.size(), definition.outputs.size()));
    for (std::size_t slot = op.outputs.size(); slot < facts.size(); ++slot) {
        Tensor tensor = outputLike(call, facts[slot], around, type);
        tensor.name = slot == 0 ? name : call.freshName(fmt::format("{}:{}", name, slot));
        op.outputs.push_back(call.editor().addTensor(call.model().subgraphOf(id), std::move(tensor)));
    }
    call.editor().setOperator(id, std::move(op));
}

} // namespace circlet
