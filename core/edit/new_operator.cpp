#include "core/edit/new_operator.h"

#include "core/edit/boundary.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace circlet {
namespace {

/// An identity matrix for a vocabulary-sized dimension would take gigabytes.
constexpr std::int64_t maxDefaultChannels = 2048;

/// What defaults are derived from.
struct Surroundings {
    Opcode opcode;
    /// The main input, and the operator's weights if it has them yet.
    Tensor input;
    std::optional<Tensor> weights;

    std::int64_t rank() const { return std::ssize(input.shape); }
    std::int64_t channels() const {
        return input.shape.empty() ? 1 : std::max<std::int64_t>(input.shape.back(), 1);
    }
    std::int64_t spatialRank() const { return std::max<std::int64_t>(rank() - 2, 1); }
    std::int64_t lastAxis() const { return std::max<std::int64_t>(rank() - 1, 0); }
};

Array indexVector(const std::vector<std::int64_t>& values) {
    return Array::ofIntegers(TensorType::INT32, {std::ssize(values)}, values);
}

Array indexFill(Shape shape, double value) {
    return Array::filled(TensorType::INT32, std::move(shape), value);
}

Array realFill(Shape shape, double value) {
    return Array::filled(TensorType::FLOAT32, std::move(shape), value);
}

/// An identity matrix with `before` and `between` dimensions of size 1 in front of and between its two.
Array identity(const Surroundings& around, std::size_t before, std::size_t between) {
    const std::int64_t columns = around.channels();
    const std::int64_t rows = columns > maxDefaultChannels ? 1 : columns;
    Shape shape(before + between + 2, 1);
    shape[before] = rows;
    shape.back() = columns;
    Array matrix(TensorType::FLOAT32, shape);
    for (std::int64_t i = 0; i < rows; ++i) {
        matrix.setReal(i * columns + i, 1);
    }
    return matrix;
}

Array zeroBias(const Surroundings& around) {
    if (!around.weights || around.weights->shape.empty()) {
        return realFill({around.channels()}, 0);
    }
    const Shape& shape = around.weights->shape;
    const bool channelsLast = around.opcode == Opcode::DEPTHWISE_CONV_2D || around.opcode == Opcode::CONV_3D;
    return realFill({channelsLast ? shape.back() : shape.front()}, 0);
}

Array zeroDiagonal(const Surroundings& around) {
    Shape shape = around.input.shape;
    if (shape.size() >= 2) {
        shape.pop_back();
        shape.back() = std::min(shape.back(), around.channels());
    }
    return realFill(shape, 0);
}

Array identityPermutation(const Surroundings& around) {
    std::vector<std::int64_t> axes(around.input.shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    return indexVector(axes);
}

Array imageSize(const Surroundings& around) {
    const Shape& shape = around.input.shape;
    return shape.size() == 4 ? indexVector({shape[1], shape[2]}) : indexVector({1, 1});
}

Array sameShape(const Surroundings& around) {
    return indexVector(around.input.shape);
}

Array onesByAxis(const Surroundings& around) {
    return indexFill({around.rank()}, 1);
}

Array zerosByAxis(const Surroundings& around) {
    return indexFill({around.rank()}, 0);
}

Array noSpatialMargins(const Surroundings& around) {
    return indexFill({around.spatialRank(), 2}, 0);
}

struct OperandDefault {
    std::string_view operand;
    /// `noOpcode` for any.
    Opcode opcode;
    Array (*make)(const Surroundings&);
};

using Around = const Surroundings&;
/// The first that fits counts.
constexpr auto operandDefaults = std::to_array<OperandDefault>({
    {"filter", Opcode::DEPTHWISE_CONV_2D,
     [](Around a) {
         return realFill({1, 1, 1, a.channels()}, 1);
     }},
    {"filter", Opcode::CONV_3D, [](Around a) { return identity(a, 3, 0); }},
    {"filter", Opcode::CONV_3D_TRANSPOSE, [](Around a) { return identity(a, 3, 0); }},
    {"filter", noOpcode, [](Around a) { return identity(a, 0, 2); }},
    {"weights", Opcode::FULLY_CONNECTED, [](Around a) { return identity(a, 0, 0); }},
    {"y", Opcode::BATCH_MATMUL, [](Around a) { return identity(a, 0, 0); }},
    {"y", Opcode::ADD, [](Around) { return realFill({1}, 0); }},
    {"y", Opcode::SUB, [](Around) { return realFill({1}, 0); }},
    {"y", noOpcode, [](Around) { return realFill({1}, 1); }},
    {"constant_value", noOpcode, [](Around) { return realFill({}, 0); }},
    {"diagonal", noOpcode, zeroDiagonal},
    {"bias", noOpcode, zeroBias},
    {"gamma", noOpcode, [](Around a) { return realFill({a.channels()}, 1); }},
    {"beta", noOpcode, [](Around a) { return realFill({a.channels()}, 0); }},
    {"alpha", noOpcode, [](Around a) { return realFill({a.channels()}, 0.25); }},
    {"perm", noOpcode, identityPermutation},
    {"paddings", Opcode::SPACE_TO_BATCH_ND, noSpatialMargins},
    {"crops", noOpcode, noSpatialMargins},
    {"paddings", noOpcode,
     [](Around a) {
         return indexFill({a.rank(), 2}, 0);
     }},
    {"block_shape", noOpcode, [](Around a) { return indexFill({a.spatialRank()}, 1); }},
    {"size", Opcode::SLICE, [](Around a) { return indexFill({a.rank()}, -1); }},
    {"size", noOpcode, imageSize},
    {"shape", Opcode::RESHAPE, [](Around a) { return indexVector(a.input.dims()); }},
    {"shape", noOpcode, sameShape},
    {"output_shape", noOpcode, sameShape},
    {"dims", noOpcode, sameShape},
    {"end", noOpcode, sameShape},
    {"begin", noOpcode, zerosByAxis},
    {"start_indices", noOpcode, zerosByAxis},
    {"strides", noOpcode, onesByAxis},
    {"multiples", noOpcode, onesByAxis},
    {"dilations", noOpcode, onesByAxis},
    {"size_splits", noOpcode, [](Around a) { return indexVector({a.channels()}); }},
    {"axes", noOpcode, [](Around a) { return indexVector({a.lastAxis()}); }},
    {"axis", noOpcode, [](Around a) { return indexFill({}, static_cast<double>(a.lastAxis())); }},
});

std::optional<Array> defaultValues(const Operand& operand, const Surroundings& around) {
    for (const OperandDefault& entry : operandDefaults) {
        if (entry.operand == operand.name && (entry.opcode == noOpcode || entry.opcode == around.opcode)) {
            return entry.make(around);
        }
    }
    const Shape smallest(static_cast<std::size_t>(operand.minRank), 1);
    if (operand.isIndex()) {
        return operand.role == Role::Structure ? indexFill(smallest, 1)
                                               : indexFill(smallest.empty() ? Shape{1} : smallest, 0);
    }
    return operand.maxRank <= 1 || operand.optional ? std::optional(realFill(smallest, 0)) : std::nullopt;
}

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

/// A scale of 1 holds the defaults exactly; a bias has the product of the other two.
Quantization operandQuantization(const Operand& operand, const Surroundings& around) {
    Quantization quantization{.scale = {1}, .zeroPoint = {0}};
    if (operand.role == Role::Bias && around.weights && around.weights->isQuantized()) {
        quantization.scale = around.weights->quantization->scale;
        quantization.zeroPoint.assign(quantization.scale.size(), 0);
        for (float& scale : quantization.scale) {
            scale *= around.input.quantization->scale[0];
        }
    }
    return quantization;
}

Surroundings surroundingsOf(const Model& model, const OperatorDefinition& definition, const Operator& op) {
    Surroundings around{definition.opcode, {.shape = {1, 8, 8, 4}}, std::nullopt};
    for (std::size_t slot = op.inputs.size(); slot-- > 0;) {
        const Operand* operand = definition.input(slot);
        const Tensor* tensor = model.findTensor(op.inputs[slot]);
        if (operand != nullptr && tensor != nullptr && operand->role == Role::Weights) {
            around.weights = *tensor;
        } else if (operand != nullptr && tensor != nullptr && operand->role == Role::Data) {
            around.input = *tensor;
        }
    }
    return around;
}

void addInputOperand(EditCall& call, Use input, const Operand& operand, const Tensor& like) {
    Tensor tensor{.name = call.freshName(std::string(operand.name)), .type = operandType(operand, like)};
    Shape dims = like.dims();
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

/// Operators with a bounded result prescribe its quantisation.
std::optional<Quantization> prescribedQuantization(Opcode opcode, TensorType type) {
    const bool zeroToOne = opcode == Opcode::LOGISTIC || opcode == Opcode::SOFTMAX;
    if (!zeroToOne && opcode != Opcode::TANH && opcode != Opcode::L2_NORMALIZATION) {
        return std::nullopt;
    }
    if (type == TensorType::INT16) {
        return Quantization{.scale = {1.0F / 32768}, .zeroPoint = {0}};
    }
    return Quantization{.scale = {zeroToOne ? 1.0F / 256 : 1.0F / 128},
                        .zeroPoint = {rangeOf(type).minimum + (zeroToOne ? 0 : 128)}};
}

Tensor outputLike(const TensorFacts& facts, const Surroundings& around, std::optional<TensorType> type) {
    const bool quantizes = around.opcode == Opcode::QUANTIZE;
    const TensorType usual = quantizes ? TensorType::INT8 : around.input.type;
    Tensor tensor{.type = facts.type.value_or(type.value_or(usual)), .quantization = facts.quantization};
    tensor.setDims(facts.shape.value_or(around.input.dims()));
    if (!tensor.quantization && around.input.isQuantized() && tensor.type == around.input.type) {
        const std::optional<Quantization> fixed = prescribedQuantization(around.opcode, tensor.type);
        tensor.quantization = fixed ? *fixed : around.input.quantization;
    } else if (!tensor.quantization && quantizes) {
        tensor.quantization = Quantization{.scale = {1}, .zeroPoint = {0}};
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
    const Surroundings around = surroundingsOf(call.model(), definition, call.model().op(input.op));
    const std::optional<Array> values = operand->variadic ? std::nullopt : defaultValues(*operand, around);
    if (!values || operand->role == Role::State) {
        addInputOperand(call, input, *operand, around.input);
        return;
    }
    const TensorId id = addOperand(call, input, values->converted(operandType(*operand, around.input)));
    if (around.input.isQuantized() && !operand->isIndex() && isInteger(call.model().tensor(id).type)) {
        call.editor().changeTensor(
            id, [&](Tensor& tensor) { tensor.quantization = operandQuantization(*operand, around); });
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
    const Surroundings around = surroundingsOf(call.model(), definition, op);
    std::vector<TensorFacts> facts = infer(call.model(), definition, op).outputs;
    facts.resize(std::max(facts.size(), definition.outputs.size()));
    for (std::size_t slot = op.outputs.size(); slot < facts.size(); ++slot) {
        Tensor tensor = outputLike(facts[slot], around, type);
        tensor.name = slot == 0 ? name : call.freshName(fmt::format("{}:{}", name, slot));
        op.outputs.push_back(call.editor().addTensor(call.model().subgraphOf(id), std::move(tensor)));
    }
    call.editor().setOperator(id, std::move(op));
}

} // namespace circlet
