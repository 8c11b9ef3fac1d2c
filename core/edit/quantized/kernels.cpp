#include "core/edit/quantized/kernels.h"

#include "core/edit/operands.h"

#include <cmath>

namespace circlet::quantized {

bool hasHiddenDemands(const OperatorDefinition* definition) {
    return definition == nullptr || definition->quantization.output == QuantizationRule::Output::Hidden;
}

std::optional<Encoding> prescribedEncoding(const OperatorDefinition& definition, TensorType type) {
    const QuantizationRule& rule = definition.quantization;
    if (rule.output != QuantizationRule::Output::Fixed || rule.staysFloat.contains(type)) {
        return std::nullopt;
    }
    if (type == TensorType::INT16) {
        return Encoding{type, {static_cast<float>(std::max(-rule.lowest, rule.highest) / 32768), 0}};
    }
    const double scale = (rule.highest - rule.lowest) / 256;
    const std::int64_t steps = std::min(std::lround(-rule.lowest / scale), 255L);
    return Encoding{type, {static_cast<float>(scale), rangeOf(type).minimum + steps}};
}

bool lacksIntegerKernel(const OperatorDefinition& definition, TensorType type, Format format) {
    // ONE's own two schemes are made for processors that take nearly every operator.
    return (format != Format::Circle || type == TensorType::INT8) &&
           definition.quantization.staysFloat.contains(type);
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

std::optional<Quantization> accumulatorOf(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    if (definition == nullptr || !definition->accumulates()) {
        return std::nullopt;
    }
    const Tensor* input = model.findTensor(tensorInRole(model, id, Role::Data));
    const Tensor* weights = model.findTensor(tensorInRole(model, id, Role::Weights));
    if (input == nullptr || weights == nullptr || !storesQuantized(*input) || !storesQuantized(*weights)) {
        return std::nullopt;
    }
    return accumulatorQuantization(*input->quantization, *weights->quantization);
}

void dropIntegerSettings(Operator& op) {
    if (!op.extras().intermediates.empty()) {
        op.editExtras().intermediates.clear();
    }
    for (const char* field : {"quantized_bias_type", "asymmetric_quantize_inputs"}) {
        if (op.options.has(field)) {
            op.options.set(field, 0);
        }
    }
}

} // namespace circlet::quantized
