#include "core/edit/quantized/encoding.h"

#include <fmt/format.h>

namespace circlet::quantized {

std::string Range::text() const {
    return fmt::format("{:.4g} to {:.4g}", lowest, highest);
}

Encoding Encoding::covering(const Range& range, TensorType type) {
    if (type == TensorType::FLOAT32) {
        return {};
    }
    return {type, Grid::covering(range.lowest, range.highest, type, type == TensorType::INT16)};
}

Range Encoding::range() const {
    return {grid.realOf(static_cast<double>(rangeOf(type).minimum)),
            grid.realOf(static_cast<double>(rangeOf(type).maximum))};
}

bool Encoding::covers(const Range& values) const {
    const double slack = 1.001 * grid.scale;
    return values.lowest >= range().lowest - slack && values.highest <= range().highest + slack;
}

Encoding Encoding::as(TensorType other) const {
    if (elementSize(other) != elementSize(type)) {
        return covering(range(), other);
    }
    return {other, {grid.scale, grid.zeroPoint + rangeOf(other).minimum - rangeOf(type).minimum}};
}

void Encoding::applyTo(Tensor& tensor) const {
    tensor.type = type;
    tensor.quantization = isQuantized() ? grid.quantization() : Shared<Quantization>();
}

std::string Encoding::text() const {
    return isQuantized() ? fmt::format("{} with scale {:.6g} and zero point {}", nameOf(type), grid.scale,
                                       grid.zeroPoint)
                         : nameOf(type);
}

bool isConversion(const Model& model, OpId id) {
    return id.valid() && (model.opcode(id) == Opcode::QUANTIZE || model.opcode(id) == Opcode::DEQUANTIZE);
}

bool isActivationType(TensorType type) {
    return type == TensorType::INT8 || type == TensorType::UINT8 || type == TensorType::INT16;
}

bool storesQuantized(const Tensor& tensor) {
    return tensor.isQuantized() && isInteger(tensor.type);
}

std::optional<Encoding> quantizedEncodingOf(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    if (tensor == nullptr || !isActivationType(tensor->type) || !tensor->isQuantized() ||
        tensor->quantization->scale.size() != 1 || tensor->quantization->zeroPoint.size() > 1) {
        return std::nullopt;
    }
    const Grid grid = Grid::of(*tensor->quantization);
    const IntegerRange range = rangeOf(tensor->type);
    const bool isSound = std::isnormal(grid.scale) && grid.scale > 0 && grid.zeroPoint >= range.minimum &&
                         grid.zeroPoint <= range.maximum;
    return isSound ? std::optional(Encoding{tensor->type, grid}) : std::nullopt;
}

std::optional<Encoding> encodingOf(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && tensor->type == TensorType::FLOAT32 ? Encoding()
                                                                    : quantizedEncodingOf(model, id);
}

} // namespace circlet::quantized
