#include "core/edit/quantized/kernels.h"

namespace circlet::quantized {
namespace {

using enum BuiltinOperator;

bool isAmong(Opcode opcode, std::initializer_list<Opcode> opcodes) {
    return std::ranges::count(opcodes, opcode) > 0;
}

} // namespace

bool sharesGrid(const OperatorDefinition& definition) {
    return definition.has(Trait::MovesData) ||
           isAmong(definition.opcode,
                   {AVERAGE_POOL_2D, RESIZE_BILINEAR, MAXIMUM, MINIMUM, REDUCE_MAX, REDUCE_MIN, SELECT,
                    SELECT_V2, FILL, ONE_HOT, SCATTER_ND, TOPK_V2, UNIQUE});
}

bool hasHiddenDemands(const OperatorDefinition* definition) {
    return definition == nullptr || !definition->isChecked() || definition->opcode == CUSTOM ||
           definition->family == Family::Recurrent || definition->family == Family::Collective ||
           definition->has(Trait::CallsSubgraphs) || definition->has(Trait::SideEffects);
}

std::optional<Encoding> prescribedEncoding(Opcode opcode, TensorType type) {
    const bool zeroToOne = isAmong(opcode, {LOGISTIC, SOFTMAX});
    const bool aroundZero = isAmong(opcode, {TANH, L2_NORMALIZATION});
    if (type == TensorType::INT16) {
        return zeroToOne || aroundZero ? std::optional(Encoding{type, {1.0F / 32768, 0}}) : std::nullopt;
    }
    const IntegerRange range = rangeOf(type);
    if (zeroToOne) {
        return Encoding{type, {1.0F / 256, range.minimum}};
    }
    if (aroundZero) {
        return Encoding{type, {1.0F / 128, range.minimum + 128}};
    }
    return opcode == LOG_SOFTMAX ? std::optional(Encoding{type, {1.0F / 16, range.maximum}}) : std::nullopt;
}

bool lacksIntegerKernel(Opcode opcode, TensorType type, Format format) {
    // ONE's own two schemes are made for processors that take nearly every operator.
    if (format == Format::Circle && type != TensorType::INT8) {
        return false;
    }
    // clang-format off
    const bool lacksAll = isAmong(opcode, {
        ADD_N, ATAN2, CEIL, CONV_3D, CONV_3D_TRANSPOSE, COS, CUMSUM, DIV, FAKE_QUANT, FLOOR, FLOOR_DIV,
        FLOOR_MOD, INSTANCE_NORM, L2_POOL_2D, LOCAL_RESPONSE_NORMALIZATION, MATRIX_DIAG, NEG, POW,
        REDUCE_PROD, REVERSE_SEQUENCE, RMS_NORM, ROPE, ROUND, SCATTER_ND, SEGMENT_SUM, SIGN, SIN, SQRT,
        SQUARE, UNSORTED_SEGMENT_MAX, UNSORTED_SEGMENT_MIN, UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENT_SUM,
        ZEROS_LIKE});
    const bool lacksUint8 = isAmong(opcode, {ABS, BATCH_MATMUL, ELU, EXP, LOG, RSQRT, SQUARED_DIFFERENCE});
    // SUM has a kernel, but only for a result with the scale of its input.
    const bool lacksInt16 = isAmong(opcode, {
        DEPTH_TO_SPACE, ELU, GELU, HARD_SWISH, L2_NORMALIZATION, LOG_SOFTMAX, PRELU, RELU_0_TO_1,
        RELU_N1_TO_1, SPACE_TO_DEPTH, SQUARED_DIFFERENCE, SUM, TILE});
    // clang-format on
    return lacksAll || (type == TensorType::UINT8 && lacksUint8) || (type == TensorType::INT16 && lacksInt16);
}

std::vector<std::size_t> dataSlots(const OperatorDefinition& definition, const Operator& op) {
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
        const Operand* operand = definition.input(slot);
        if (operand != nullptr && (operand->role == Role::Data || operand->sharesType) &&
            operand->types != TypeSet{TensorType::BOOL} && op.inputs[slot].valid()) {
            slots.push_back(slot);
        }
    }
    return slots;
}

bool accumulates(const OperatorDefinition& definition) {
    return (definition.family == Family::Convolution || definition.opcode == FULLY_CONNECTED) &&
           definition.slotOf(Role::Bias) >= 0;
}

std::optional<Quantization> accumulatorOf(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    if (definition == nullptr || !accumulates(*definition)) {
        return std::nullopt;
    }
    const auto operand = [&](Role role) {
        return model.findTensor(model.op(id).input(static_cast<std::size_t>(definition->slotOf(role))));
    };
    const Tensor* input = operand(Role::Data);
    const Tensor* weights = operand(Role::Weights);
    if (input == nullptr || weights == nullptr || !storesQuantized(*input) || !storesQuantized(*weights)) {
        return std::nullopt;
    }
    return accumulatorQuantization(*input->quantization, *weights->quantization);
}

} // namespace circlet::quantized
