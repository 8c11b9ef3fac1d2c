#include "core/quantize/plan.h"

#include "core/edit/operands.h"

namespace circlet::quantizer {

std::vector<OpId> allOperators(const Model& model) {
    std::vector<OpId> ids;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::copy(model.operators(subgraph), std::back_inserter(ids));
    }
    return ids;
}

bool isFloat32(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && tensor->type == TensorType::FLOAT32;
}

std::vector<std::size_t> valueSlots(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < model.op(id).inputs.size(); ++slot) {
        const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
        const bool isSummed = operand != nullptr && isLayer(model, id) && operand->role != Role::Data;
        if (!isSummed && isFloat32(model, model.op(id).input(slot))) {
            slots.push_back(slot);
        }
    }
    return slots;
}

bool isLayer(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    if (definition == nullptr || !definition->accumulates() || definition->family == Family::Normalization) {
        return false;
    }
    const TensorId weights = tensorInRole(model, id, Role::Weights);
    const TensorId bias = tensorInRole(model, id, Role::Bias);
    const Options& options = effectiveOptions(model, id);
    const bool isShuffled = options.has("weights_format") && options.flag("weights_format");
    return !isShuffled && isFloat32(model, weights) && model.isConstant(weights) &&
           (bias.isNone() || model.isConstant(bias));
}

} // namespace circlet::quantizer
