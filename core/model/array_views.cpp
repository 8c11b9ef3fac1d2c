// The part of array.h that rearranges elements, and strided_walk.h, which it shares with the kernels.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/array.h"
#include "core/model/strided_walk.h"

#include <cstring>

namespace circlet {
namespace {

template <std::int64_t Size>
void copyRunsOfSize(Walk& walk, const std::uint8_t* from, std::uint8_t* to) {
    const std::int64_t length = walk.length();
    const std::int64_t fromStep = walk.step(0) * Size;
    const std::int64_t toStep = walk.step(1) * Size;
    for (; !walk.done(); walk.next()) {
        const std::uint8_t* source = from + walk.offset(0) * Size;
        std::uint8_t* target = to + walk.offset(1) * Size;
        if (fromStep == Size && toStep == Size) {
            std::memcpy(target, source, static_cast<std::size_t>(length * Size));
            continue;
        }
        for (std::int64_t i = 0; i < length; ++i) {
            std::memcpy(target + i * toStep, source + i * fromStep, Size);
        }
    }
}

} // namespace

Walk::Walk(const Shape& shape, std::initializer_list<Shape> views) {
    for (std::size_t index = shape.size(); index-- > 0;) {
        done_ = done_ || shape[index] == 0;
        if (shape[index] <= 1) {
            continue;
        }
        Axis axis{.size = shape[index]};
        bool continues = !axes_.empty();
        for (std::size_t view = 0; view < views.size(); ++view) {
            axis.strides[view] = views.begin()[view][index];
            continues = continues && axis.strides[view] == axes_.back().strides[view] * axes_.back().size;
        }
        if (continues) {
            axes_.back().size *= axis.size;
        } else {
            axes_.push_back(axis);
        }
    }
    if (!axes_.empty()) {
        run_ = axes_.front();
        axes_.erase(axes_.begin());
    }
}

void Walk::next() {
    for (Axis& axis : axes_) {
        const bool wraps = ++axis.position == axis.size;
        for (std::size_t view = 0; view < offsets_.size(); ++view) {
            offsets_[view] += axis.strides[view] * (wraps ? 1 - axis.size : 1);
        }
        if (!wraps) {
            return;
        }
        axis.position = 0;
    }
    done_ = true;
}

bool viewFits(const Shape& shape, const Shape& strides, std::int64_t offset, std::int64_t available) {
    std::int64_t lowest = offset;
    std::int64_t highest = offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto reach = checkedMultiply(shape[axis] - 1, strides[axis]);
        std::int64_t& end = strides[axis] < 0 ? lowest : highest;
        if (shape[axis] < 0 || !reach || __builtin_add_overflow(end, *reach, &end)) {
            return false;
        }
    }
    return lowest >= 0 && highest < available;
}

void copyRuns(Walk walk, std::int64_t size, const std::uint8_t* from, std::uint8_t* to) {
    switch (size) {
    case 1: copyRunsOfSize<1>(walk, from, to); break;
    case 2: copyRunsOfSize<2>(walk, from, to); break;
    case 4: copyRunsOfSize<4>(walk, from, to); break;
    case 8: copyRunsOfSize<8>(walk, from, to); break;
    default: copyRunsOfSize<16>(walk, from, to); break;
    }
}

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
    if (!viewFits(result.shape_, strides, offset, size_)) {
        fail("a view of shape {} with strides {} from element {} does not lie within {}",
             formatShape(result.shape_), formatList(strides), offset, counted(size_, "element"));
    }
    Walk walk(result.shape_, {strides, stridesOf(result.shape_)});
    if (const auto size = static_cast<std::int64_t>(elementSize(type_)); type_ != TensorType::STRING) {
        copyRuns(std::move(walk), size, bytes_.data() + offset * size, result.bytes_.mutableBytes().data());
        return result;
    }
    std::vector<std::string> strings;
    for (; !walk.done(); walk.next()) {
        for (std::int64_t i = 0; i < walk.length(); ++i) {
            strings.emplace_back(string(offset + walk.offset(0) + i * walk.step(0)));
        }
    }
    return ofStrings(result.shape_, strings);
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
