#include "core/model/array.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/element_codec.h"

#include <algorithm>
#include <cmath>

namespace circlet {
namespace {

bool isWhole(TensorType type) {
    return isInteger(type) || type == TensorType::BOOL;
}

std::int64_t countOf(const Shape& shape) {
    const auto count = elementCount(shape);
    if (!count) {
        fail("the shape {} has no definite number of elements", formatShape(shape));
    }
    return *count;
}

std::size_t bytesOf(TensorType type, std::int64_t count) {
    const auto size = storageSize(type, count);
    if (!size) {
        fail("{} of type {} cannot be stored", counted(count, "element"), nameOf(type));
    }
    return *size;
}

void checkValueCount(const Shape& shape, std::size_t given) {
    if (countOf(shape) != static_cast<std::int64_t>(given)) {
        fail("the shape {} takes {}, not {}", formatShape(shape), counted(countOf(shape), "value"), given);
    }
}

/// A string buffer is a count, count + 1 offsets, then the text.
std::int64_t stringWord(ByteSpan bytes, std::int64_t index) {
    return detail::loadInteger(TensorType::INT32, bytes.data(), index);
}

void checkStrings(ByteSpan bytes, std::int64_t count) {
    if (bytes.empty() && count == 0) {
        return;
    }
    if (std::ssize(bytes) / 4 - 2 < count || stringWord(bytes, 0) != count) {
        fail("the data does not begin with a table of {}", counted(count, "string"));
    }
    std::int64_t previous = 4 * (count + 2);
    for (std::int64_t i = 0; i <= count; ++i) {
        const std::int64_t offset = stringWord(bytes, i + 1);
        if (offset < previous || offset > std::ssize(bytes)) {
            fail("offset {} of the strings is {}; it must lie between {} and {}", i, offset, previous,
                 bytes.size());
        }
        previous = offset;
    }
}

template <class T>
std::vector<T> realsOf(const Array& array) {
    if (array.type() == tensorTypeOf<T>()) {
        return {array.values<T>().begin(), array.values<T>().end()};
    }
    std::vector<T> result(array.size());
    for (std::int64_t i = 0; i < array.size(); ++i) {
        result[i] = static_cast<T>(detail::loadReal(array.type(), array.block().data(), i));
    }
    return result;
}

} // namespace

Array::Array(TensorType type, Shape shape) : type_(type), shape_(std::move(shape)), size_(countOf(shape_)) {
    bytes_ = type == TensorType::STRING
                 ? ofStrings(shape_, std::vector<std::string>(narrow<std::int32_t>(size_))).bytes_
                 : Block::zeroed(bytesOf(type, size_));
}

Array::Array(TensorType type, Shape shape, Block bytes)
    : type_(type), shape_(std::move(shape)), size_(countOf(shape_)), bytes_(std::move(bytes)) {
    if (type == TensorType::STRING) {
        checkStrings(bytes_.bytes(), size_);
    } else if (bytes_.size() != bytesOf(type, size_)) {
        fail("{} {} takes {} bytes, not {}", nameOf(type), formatShape(shape_), bytesOf(type, size_),
             bytes_.size());
    }
}

Array Array::ofIntegers(TensorType type, Shape shape, const std::vector<std::int64_t>& values) {
    checkValueCount(shape, values.size());
    Array array(type, std::move(shape));
    for (std::int64_t i = 0; i < array.size_; ++i) {
        array.setInteger(i, values[i]);
    }
    return array;
}

Array Array::ofReals(TensorType type, Shape shape, const std::vector<double>& values) {
    checkValueCount(shape, values.size());
    Array array(type, std::move(shape));
    for (std::int64_t i = 0; i < array.size_; ++i) {
        array.setReal(i, values[i]);
    }
    return array;
}

Array Array::ofStrings(Shape shape, const std::vector<std::string>& values) {
    checkValueCount(shape, values.size());
    std::vector<std::int32_t> table{narrow<std::int32_t>(values.size()),
                                    narrow<std::int32_t>(4 * (values.size() + 2))};
    std::string text;
    for (const std::string& value : values) {
        text += value;
        table.push_back(narrow<std::int32_t>(table.back() + value.size()));
    }
    text.insert(0, reinterpret_cast<const char*>(table.data()), 4 * table.size());
    return {TensorType::STRING, std::move(shape), Block::copyOf(asBytes(text))};
}

Array Array::filled(TensorType type, Shape shape, double value) {
    const Shape repeat(shape.size(), 0);
    return ofReals(type, {}, {value}).strided(std::move(shape), repeat);
}

void Array::checkElementSize(std::size_t size) const {
    if (elementSize(type_) != size) {
        fail("values of type {} cannot be viewed as elements of {} bytes", nameOf(type_), size);
    }
}

void Array::checkIndex(std::int64_t index) const {
    if (index < 0 || index >= size_) {
        fail("there is no element {} among {}", index, size_);
    }
}

double Array::real(std::int64_t index) const {
    checkIndex(index);
    return detail::loadReal(type_, bytes_.data(), index);
}

std::int64_t Array::integer(std::int64_t index) const {
    checkIndex(index);
    if (!isWhole(type_)) {
        return detail::truncateToInteger(real(index));
    }
    const std::int64_t value = detail::loadInteger(type_, bytes_.data(), index);
    return type_ == TensorType::UINT64 && value < 0 ? INT64_MAX : value;
}

std::string_view Array::string(std::int64_t index) const {
    checkIndex(index);
    if (type_ != TensorType::STRING) {
        fail("values of type {} are not strings", nameOf(type_));
    }
    const std::int64_t start = stringWord(bytes_.bytes(), index + 1);
    return asText(bytes_.bytes()).substr(start, stringWord(bytes_.bytes(), index + 2) - start);
}

std::vector<std::int64_t> Array::toIntegers() const {
    std::vector<std::int64_t> result(size_);
    for (std::int64_t i = 0; i < size_; ++i) {
        result[i] = integer(i);
    }
    return result;
}

std::vector<float> Array::toFloats() const {
    return realsOf<float>(*this);
}

std::vector<double> Array::toDoubles() const {
    return realsOf<double>(*this);
}

void Array::setInteger(std::int64_t index, std::int64_t value) {
    if (!isWhole(type_)) {
        setReal(index, static_cast<double>(value));
        return;
    }
    checkIndex(index);
    if (const IntegerRange range = rangeOf(type_); value < range.minimum || value > range.maximum) {
        fail("{} holds numbers from {} to {}, not {}", nameOf(type_), range.minimum, range.maximum, value);
    }
    detail::storeInteger(type_, bytes_.mutableBytes().data(), index, value);
}

void Array::setReal(std::int64_t index, double value) {
    checkIndex(index);
    if (!isWhole(type_)) {
        detail::storeReal(type_, bytes_.mutableBytes().data(), index, value);
    } else if (value == std::trunc(value) && value >= -0x1p63 && value < 0x1p63) {
        setInteger(index, static_cast<std::int64_t>(value));
    } else {
        fail("{} cannot hold {}", nameOf(type_), formatNumber(value));
    }
}

Array Array::reshaped(Shape shape) const {
    checkValueCount(shape, size_);
    Array result = *this;
    result.shape_ = std::move(shape);
    return result;
}

Array Array::converted(TensorType type) const {
    if (type == type_) {
        return *this;
    }
    Array result(type, shape_);
    // Whole models of 16-bit weights are widened.
    if (type == TensorType::FLOAT32 && (type_ == TensorType::FLOAT16 || type_ == TensorType::BFLOAT16)) {
        std::ranges::transform(values<std::uint16_t>(), result.mutableValues<float>().begin(),
                               type_ == TensorType::FLOAT16 ? halfToFloat : bfloatToFloat);
        return result;
    }
    std::uint8_t* target = result.bytes_.mutableBytes().data();
    // Through a double, 64-bit integers would lose their low bits.
    const bool exact = isWhole(type_) && isInteger(type);
    const IntegerRange range = rangeOf(type);
    for (std::int64_t i = 0; i < size_; ++i) {
        if (exact) {
            detail::storeInteger(type, target, i, std::clamp(integer(i), range.minimum, range.maximum));
        } else {
            detail::storeReal(type, target, i, detail::loadReal(type_, bytes_.data(), i));
        }
    }
    if (isComplex(type_) && isComplex(type)) {
        const auto partOf = [](TensorType t) {
            return t == TensorType::COMPLEX64 ? TensorType::FLOAT32 : TensorType::FLOAT64;
        };
        result.bytes_ = Array(partOf(type_), {size_, 2}, bytes_).converted(partOf(type)).bytes_;
    }
    return result;
}

bool Array::fitsExactly(TensorType type) const {
    const auto writable = [](TensorType t) { return isWhole(t) || isFloat(t) || isComplex(t); };
    if (type == type_ || !writable(type) || !(writable(type_) || isGgml(type_))) {
        return type == type_;
    }
    const Array other = converted(type);
    if (isComplex(type_)) {
        return other.converted(type_) == *this;
    }
    for (std::int64_t i = 0; i < size_; ++i) {
        const bool bothNan = std::isnan(real(i)) && std::isnan(other.real(i));
        if (!bothNan && (real(i) != other.real(i) || integer(i) != other.integer(i))) {
            return false;
        }
    }
    return true;
}

} // namespace circlet
