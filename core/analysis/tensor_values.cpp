#include "core/analysis/tensor_values.h"

#include "core/base/error.h"
#include "core/model/constants.h"

#include <algorithm>

namespace circlet {

TensorValues::TensorValues(const Model& model, TensorId id)
    : model_(model), id_(id), array_(std::nullopt), quantization_(model.tensor(id).quantization) {
    const Tensor& tensor = model.tensor(id);
    if (const auto reason = whyUnreadable(model, id)) {
        fail("{}", *reason);
    }
    if (tensor.sparsity || tensor.type == TensorType::STRING) {
        array_ = readConstant(model, id);
    }
    describe(tensor.type, tensor.shape, 0);
}

TensorValues::TensorValues(const Array& array, Shared<Quantization> quantization)
    : array_(isGgml(array.type()) ? array.converted(TensorType::FLOAT32) : array),
      quantization_(std::move(quantization)) {
    describe(array.type(), array.shape(), std::max(static_cast<int>(array.shape().size()) - 1, 0));
}

void TensorValues::describe(TensorType type, Shape shape, int defaultAxis) {
    type_ = type;
    shape_ = std::move(shape);
    size_ = elementCount(shape_).value_or(0);
    channelAxis_ = defaultAxis;
    if (quantization_ && isInteger(type) && size_ != 0 &&
        quantization_->details.kind == QuantizationDetails::Kind::None &&
        !ChannelGrids::whyUnfit(*quantization_, shape_)) {
        channelAxis_ = grids_.emplace(*quantization_, shape_).axis().value_or(defaultAxis);
    }
}

Array TensorValues::range(std::int64_t first, std::int64_t count) const {
    return array_ ? array_->strided({count}, {1}, first) : readConstantRange(model_, id_, first, count);
}

std::vector<double> TensorValues::reals(std::int64_t first, std::int64_t count, bool dequantized) const {
    std::vector<double> values = range(first, count).toDoubles();
    for (std::int64_t index = 0; dequantized && canDequantize() && index < count; ++index) {
        values[index] = dequantize(first + index, values[index]);
    }
    return values;
}

Array TensorValues::whole(bool dequantized) const {
    const Array stored = array_ ? *array_ : readConstant(model_, id_);
    return dequantized && canDequantize() ? circlet::dequantize(stored, *quantization_) : stored;
}

double TensorValues::dequantize(std::int64_t index, double stored) const {
    return gridAt(index).realOf(stored);
}

double TensorValues::quantize(std::int64_t index, double real) const {
    return gridAt(index).storedOf(real, type_);
}

} // namespace circlet
