#include "core/model/parts.h"

#include <algorithm>
#include <tuple>

namespace circlet {

bool Quantization::operator==(const Quantization& other) const {
    return sameBits(scale, other.scale) && zeroPoint == other.zeroPoint &&
           quantizedDimension == other.quantizedDimension && sameBits(min, other.min) &&
           sameBits(max, other.max) && details == other.details;
}

Shape Tensor::dims() const {
    Shape result = shape;
    if (shapeSignature.size() == shape.size()) {
        for (std::size_t i = 0; i < shape.size(); ++i) {
            result[i] = shapeSignature[i] == dynamicDim ? dynamicDim : shape[i];
        }
    }
    return result;
}

void Tensor::setDims(const Shape& dims) {
    if (!shapeSignature.empty() || !isStatic(dims)) {
        shapeSignature = dims;
    }
    shape = dims;
    std::replace(shape.begin(), shape.end(), dynamicDim, std::int64_t{1});
    hasShape = true;
}

bool Tensor::operator==(const Tensor& other) const {
    const auto fields = [](const Tensor& t) {
        return std::tie(t.type, t.buffer, t.name, t.shape, t.shapeSignature, t.hasShape, t.hasRank,
                        t.isVariable, t.compression, t.quantization, t.sparsity, t.variantTensors,
                        t.externalBuffer);
    };
    return fields(*this) == fields(other);
}

OperatorCode OperatorCode::of(Opcode opcode, std::string customCode) {
    return {.byteCode = static_cast<std::int8_t>(std::min(opcode, Opcode::PLACEHOLDER_FOR_GREATER_OP_CODES)),
            .wideCode = opcode,
            .customCode = std::move(customCode)};
}

Opcode OperatorCode::resolve(Format format) const {
    const auto byte = static_cast<Opcode>(byteCode);
    // TFLite's rule would turn Circle's negative codes, in files that have only the byte, into ADD.
    if (format == Format::Tflite) {
        return std::max(byte, wideCode);
    }
    return byte == Opcode::PLACEHOLDER_FOR_GREATER_OP_CODES ? wideCode : byte;
}

const OperatorExtras& Operator::extras() const {
    static const OperatorExtras defaults;
    return rare ? *rare : defaults;
}

bool Operator::operator==(const Operator& other) const {
    return code == other.code && inputs == other.inputs && outputs == other.outputs &&
           options == other.options && origins == other.origins &&
           (rare.get() == other.rare.get() || extras() == other.extras());
}

} // namespace circlet
