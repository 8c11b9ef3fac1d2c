// The part of array.h that rearranges elements.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/array.h"
#include "core/model/element_codec.h"

#include <cstring>

namespace circlet {
namespace {

void checkView(const Shape& shape, const Shape& strides, std::int64_t offset, std::int64_t available) {
    std::optional<std::int64_t> lowest = offset;
    std::optional<std::int64_t> highest = offset;
    for (std::size_t i = 0; i < shape.size() && lowest && highest; ++i) {
        const auto reach = checkedMultiply(shape[i] - 1, strides[i]);
        auto& end = strides[i] < 0 ? lowest : highest;
        end = reach ? checkedAdd(end.value_or(0), *reach) : std::nullopt;
    }
    if (!lowest || !highest || *lowest < 0 || *highest >= available) {
        fail("a view of shape {} with strides {} from element {} does not lie within {}", formatShape(shape),
             formatList(strides), offset, counted(available, "element"));
    }
}

/// Calls `copy(to, from, count, step)` for each row of a view that has elements.
template <class Copy>
void forEachRow(const Shape& shape, const Shape& strides, std::int64_t offset, std::int64_t total,
                Copy&& copy) {
    const std::int64_t length = shape.empty() ? 1 : shape.back();
    const std::int64_t step = shape.empty() ? 0 : strides.back();
    Shape position(shape.size(), 0);
    for (std::int64_t to = 0; to < total; to += length) {
        copy(to, offset, length, step);
        for (std::int64_t axis = std::ssize(shape) - 2; axis >= 0; --axis) {
            if (++position[axis] < shape[axis]) {
                offset += strides[axis];
                break;
            }
            offset -= (shape[axis] - 1) * strides[axis];
            position[axis] = 0;
        }
    }
}

template <std::size_t Size>
void copySpaced(std::uint8_t* to, const std::uint8_t* from, std::int64_t count, std::int64_t step) {
    for (std::int64_t i = 0; i < count; ++i) {
        std::memcpy(to + i * Size, from + i * step * static_cast<std::int64_t>(Size), Size);
    }
}

void copyRow(std::size_t size, std::uint8_t* to, const std::uint8_t* from, std::int64_t count,
             std::int64_t step) {
    switch (step == 1 ? 0 : size) {
    case 0: std::memcpy(to, from, count * size); return;
    case 1: return copySpaced<1>(to, from, count, step);
    case 2: return copySpaced<2>(to, from, count, step);
    case 4: return copySpaced<4>(to, from, count, step);
    case 8: return copySpaced<8>(to, from, count, step);
    default: return copySpaced<16>(to, from, count, step);
    }
}

} // namespace

Array Array::strided(Shape shape, const Shape& strides, std::int64_t offset) const {
    if (strides.size() != shape.size()) {
        fail("a view of rank {} has {}", shape.size(), counted(std::ssize(strides), "stride"));
    }
    if (isGgml(type_)) {
        fail("{} blocks cannot be rearranged", nameOf(type_));
    }
    if (isInteger(type_) && elementSize(type_) == 0) {
        return converted(TensorType::INT8).strided(std::move(shape), strides, offset).converted(type_);
    }
    Array result(type_, std::move(shape));
    if (result.size_ == 0) {
        return result;
    }
    checkView(result.shape_, strides, offset, size_);
    std::vector<std::string> strings;
    const std::size_t size = elementSize(type_);
    std::uint8_t* target = result.bytes_.mutableBytes().data();
    const auto copy = [&](std::int64_t to, std::int64_t from, std::int64_t count, std::int64_t step) {
        if (type_ != TensorType::STRING) {
            copyRow(size, target + to * size, bytes_.data() + from * size, count, step);
            return;
        }
        for (std::int64_t i = 0; i < count; ++i) {
            strings.emplace_back(string(from + i * step));
        }
    };
    forEachRow(result.shape_, strides, offset, result.size_, copy);
    return type_ == TensorType::STRING ? ofStrings(result.shape_, strings) : result;
}

Array Array::transposed(const std::vector<std::int64_t>& permutation) const {
    const Shape own = stridesOf(shape_);
    Shape shape;
    Shape strides;
    std::vector<bool> seen(shape_.size());
    for (const std::int64_t axis : permutation) {
        if (axis < 0 || axis >= std::ssize(shape_) || seen[axis]) {
            break;
        }
        seen[axis] = true;
        shape.push_back(shape_[axis]);
        strides.push_back(own[axis]);
    }
    if (shape.size() != shape_.size() || permutation.size() != shape_.size()) {
        fail("{} is not a permutation of {}", formatList(permutation),
             counted(std::ssize(shape_), "axis", "axes"));
    }
    return strided(std::move(shape), strides);
}

} // namespace circlet
