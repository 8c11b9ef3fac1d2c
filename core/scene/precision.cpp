#include "core/scene/precision.h"

#include "core/model/element_type.h"

namespace circlet::scene {

Arithmetic arithmeticOf(const Model& model, OpId id) {
    using Kind = Arithmetic::Kind;
    const Operator& op = model.op(id);
    std::optional<Arithmetic> found;
    const auto weigh = [&](const Tensor& tensor) {
        const Kind kind = isFloat(tensor.type) || isComplex(tensor.type) ? Kind::Float
                          : tensor.isQuantized()                         ? Kind::Quantized
                                                                         : Kind::Other;
        if (!found || kind < found->kind) {
            found = {kind, tensor.type};
        }
    };
    for (const TensorId output : op.outputs) {
        if (const Tensor* tensor = model.findTensor(output)) {
            weigh(*tensor);
        }
    }
    bool hasQuantizedWeights = false;
    bool hasQuantizedData = false;
    for (const TensorId input : op.inputs) {
        if (const Tensor* tensor = model.findTensor(input); tensor != nullptr && !model.isConstant(input)) {
            weigh(*tensor);
            hasQuantizedData = hasQuantizedData || tensor->isQuantized();
        } else if (tensor != nullptr && !isFloat(tensor->type)) {
            hasQuantizedWeights = hasQuantizedWeights || tensor->isQuantized() || isGgml(tensor->type);
        }
    }
    if (!found || found->kind != Kind::Float) {
        return found.value_or(Arithmetic());
    }
    if (const Opcode opcode = model.opcode(op);
        opcode == Opcode::QUANTIZE || opcode == Opcode::DEQUANTIZE || opcode == Opcode::CAST) {
        return {Kind::Conversion};
    }
    return {hasQuantizedWeights && !hasQuantizedData ? Kind::Hybrid : Kind::Float, found->type};
}

Precision precisionOf(const Model& model) {
    Precision precision;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const Arithmetic arithmetic = arithmeticOf(model, id);
            if (arithmetic.isFloat()) {
                precision.floats.push_back(id);
            }
            precision.conversions += arithmetic.kind == Arithmetic::Kind::Conversion ? 1 : 0;
            precision.quantized += arithmetic.kind == Arithmetic::Kind::Quantized ? 1 : 0;
        }
    }
    return precision;
}

} // namespace circlet::scene
