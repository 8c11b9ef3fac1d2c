#include "core/analysis/tensor_values.h"

#include "core/base/error.h"
#include "core/model/constants.h"

#include <algorithm>
#include <cmath>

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
    if (!quantization_ || quantization_->scale.empty() || !isInteger(type) || size_ == 0 ||
        quantization_->details.kind != QuantizationDetails::Kind::None) {
        return;
    }
    const std::int64_t channels = std::ssize(quantization_->scale);
    const std::int64_t zeroPoints = std::ssize(quantization_->zeroPoint);
    // Old converters leave a rank-1 bias with its filter's quantized_dimension.
    const auto axis =
        shape_.size() == 1 ? 0 : normalizedAxis(quantization_->quantizedDimension, shape_.size());
    const bool isPerChannel = channels > 1 && axis && shape_[*axis] == channels;
    canDequantize_ = (channels == 1 || isPerChannel) && (zeroPoints <= 1 || zeroPoints == channels);
    if (isPerChannel) {
        channelAxis_ = axis.value_or(0);
        channelStride_ = stridesOf(shape_)[channelAxis_];
    }
}

Array TensorValues::range(std::int64_t first, std::int64_t count) const {
    return array_ ? array_->strided({count}, {1}, first) : readConstantRange(model_, id_, first, count);
}

std::vector<double> TensorValues::reals(std::int64_t first, std::int64_t count, bool dequantized) const {
    std::vector<double> values = range(first, count).toDoubles();
    for (std::int64_t index = 0; dequantized && canDequantize_ && index < count; ++index) {
        values[index] = dequantize(first + index, values[index]);
    }
    return values;
}

Array TensorValues::whole(bool dequantized) const {
    const Array stored = array_ ? *array_ : readConstant(model_, id_);
    return dequantized && canDequantize_ ? circlet::dequantize(stored, *quantization_) : stored;
}

std::pair<double, double> TensorValues::scaleAndZeroPoint(std::int64_t index) const {
    const std::vector<float>& scales = quantization_->scale;
    const std::vector<std::int64_t>& zeros = quantization_->zeroPoint;
    const std::size_t channel = scales.size() == 1 ? 0 : index / channelStride_ % scales.size();
    return {scales[channel], zeros.empty() ? 0 : zeros[zeros.size() == 1 ? 0 : channel]};
}

double TensorValues::dequantize(std::int64_t index, double stored) const {
    const auto [scale, zeroPoint] = scaleAndZeroPoint(index);
    return static_cast<float>(scale * (stored - zeroPoint));
}

double TensorValues::quantize(std::int64_t index, double real) const {
    const auto [scale, zeroPoint] = scaleAndZeroPoint(index);
    return std::round(real / scale) + zeroPoint;
}

} // namespace circlet
