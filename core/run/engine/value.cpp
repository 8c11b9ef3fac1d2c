#include "core/run/engine/value.h"

#include "core/base/error.h"

#include <algorithm>

namespace circlet::run {
namespace {

bool hasUsableScale(TensorType type, const Shared<Quantization>& quantization) {
    if (!quantization || !isInteger(type)) {
        return false;
    }
    if (quantization->details.kind == QuantizationDetails::Kind::Blockwise) {
        return !quantization->scale.empty();
    }
    if (quantization->details.kind != QuantizationDetails::Kind::None) {
        fail("custom, MX and multi-axis quantisation cannot be run");
    }
    return std::ranges::any_of(quantization->scale, [](float scale) { return scale != 0; });
}

} // namespace

Value::Value(TensorType type, Shared<Quantization> quantization) : type_(type) {
    if (hasUsableScale(type, quantization)) {
        quantization_ = std::move(quantization);
    }
}

std::size_t Value::axisIndex(std::int64_t axis) const {
    const auto index = normalizedAxis(axis, shape_.size());
    if (!index) {
        fail("a tensor of shape {} has no axis {}", formatShape(shape_), axis);
    }
    return static_cast<std::size_t>(*index);
}

std::int64_t Value::extent(std::size_t first, std::size_t last) const {
    std::int64_t product = 1;
    for (std::size_t axis = first; axis < std::min(last, shape_.size()); ++axis) {
        product *= shape_[axis];
    }
    return product;
}

float Value::scale() const {
    return quantization_ ? quantization_->scale.front() : 1.0F;
}

std::int64_t Value::zeroPoint() const {
    return quantization_ && !quantization_->zeroPoint.empty() ? quantization_->zeroPoint.front() : 0;
}

void Value::setShape(Shape shape) {
    const auto count = elementCount(shape);
    if (!count) {
        fail("a tensor of shape {} cannot be held in memory", formatShape(shape));
    }
    // Strings get their bytes with their values.
    const auto bytes = type_ == TensorType::STRING ? 0 : storageSize(type_, *count);
    if (!storageSize(type_, 256) && type_ != TensorType::STRING) {
        fail("no kernel computes in {}", nameOf(type_));
    }
    if (!bytes) {
        fail("a {} tensor of shape {} cannot be held in memory", nameOf(type_), formatShape(shape));
    }
    release();
    shape_ = std::move(shape);
    size_ = *count;
    byteSize_ = static_cast<std::size_t>(*bytes);
}

void Value::allocate(Shape shape, Budget& budget) {
    setShape(std::move(shape));
    reservation_ = Reservation(budget, byteSize_, "a tensor");
    block_ = Block::uninitialized(byteSize_);
    bytes_ = block_.mutableBytes().data();
}

void Value::hold(const Array& array) {
    if (array.type() != type_) {
        fail("a {} tensor is given {} values", nameOf(type_), nameOf(array.type()));
    }
    setShape(array.shape());
    block_ = array.block();
    byteSize_ = block_.size();
    bytes_ = const_cast<std::uint8_t*>(block_.data());
}

void Value::assign(const Array& array, Budget& budget) {
    if (array.type() != type_ || type_ == TensorType::STRING) {
        hold(array);
        return;
    }
    if (bytes_ == nullptr || array.shape() != shape_) {
        allocate(array.shape(), budget);
    }
    std::copy_n(array.block().data(), byteSize_, bytes_);
}

void Value::release() {
    knownFinite = false;
    bytes_ = nullptr;
    block_ = {};
    reservation_ = {};
}

Array Value::sharedArray() const {
    return bytes_ != nullptr && bytes_ == block_.data() ? Array(type_, shape_, block_) : copiedArray();
}

Array Value::copiedArray() const {
    return byteSize_ == 0 ? Array(type_, shape_) : Array(type_, shape_, Block::copyOf({bytes_, byteSize_}));
}

void Value::checkElementSize(std::size_t size) const {
    if (size != elementSize(type_)) {
        fail("the kernel does not take {} here", nameOf(type_));
    }
}

} // namespace circlet::run
