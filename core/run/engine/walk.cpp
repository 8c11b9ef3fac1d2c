#include "core/run/engine/walk.h"

#include "core/base/checked.h"

#include <algorithm>
#include <cstring>

namespace circlet::run {
namespace {

[[noreturn]] void failOutside(const Value& value) {
    fail("the elements to copy lie outside a tensor of shape {}", formatShape(value.shape()));
}

void checkWithin(const Shape& shape, const View& view) {
    if (view.strides.size() != shape.size()) {
        failOutside(view.value);
    }
    std::int64_t lowest = view.offset;
    std::int64_t highest = view.offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        const auto reach = checkedMultiply(shape[axis] - 1, view.strides[axis]);
        std::int64_t& end = view.strides[axis] < 0 ? lowest : highest;
        if (shape[axis] < 0 || !reach || __builtin_add_overflow(end, *reach, &end)) {
            failOutside(view.value);
        }
    }
    if (lowest < 0 || highest >= view.value.size()) {
        failOutside(view.value);
    }
}

std::int64_t sharedElementSize(const Value& from, const Value& to) {
    const std::size_t size = elementSize(from.type());
    if (size == 0 || size != elementSize(to.type())) {
        fail("{} elements cannot be copied into a {} tensor", nameOf(from.type()), nameOf(to.type()));
    }
    return static_cast<std::int64_t>(size);
}

template <std::int64_t Size>
void copyRuns(Walk& walk, const std::uint8_t* from, std::uint8_t* to) {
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

View denseView(const Value& value, const Shape& shape) {
    return {value, stridesOf(shape)};
}

View viewFrom(const Value& value, const Shape& start) {
    View view = denseView(value, value.shape());
    if (start.size() != view.strides.size()) {
        failOutside(value);
    }
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
        if (start[axis] < 0 || start[axis] > value.shape()[axis]) {
            failOutside(value);
        }
        view.offset += start[axis] * view.strides[axis];
    }
    return view;
}

void copyView(const Shape& shape, const View& from, const View& to) {
    if (std::ranges::count(shape, 0) > 0) {
        return;
    }
    checkWithin(shape, from);
    checkWithin(shape, to);
    const std::int64_t size = sharedElementSize(from.value, to.value);
    const std::uint8_t* source = from.value.bytes() + from.offset * size;
    std::uint8_t* target = to.value.bytes() + to.offset * size;
    Walk walk(shape, {from.strides, to.strides});
    switch (size) {
    case 1: copyRuns<1>(walk, source, target); break;
    case 2: copyRuns<2>(walk, source, target); break;
    case 4: copyRuns<4>(walk, source, target); break;
    case 8: copyRuns<8>(walk, source, target); break;
    default: copyRuns<16>(walk, source, target); break;
    }
}

void copyElements(const Value& from, std::int64_t first, const Value& to, std::int64_t at,
                  std::int64_t count) {
    if (count < 0 || first < 0 || first > from.size() - count) {
        failOutside(from);
    }
    if (at < 0 || at > to.size() - count) {
        failOutside(to);
    }
    const std::int64_t size = sharedElementSize(from, to);
    std::copy_n(from.bytes() + first * size, count * size, to.bytes() + at * size);
}

} // namespace circlet::run
