#include "core/run/engine/walk.h"

#include "core/base/error.h"

#include <algorithm>

namespace circlet::run {
namespace {

[[noreturn]] void failOutside(const Value& value) {
    fail("the elements to copy lie outside a tensor of shape {}", formatShape(value.shape()));
}

void checkWithin(const Shape& shape, const View& view) {
    if (view.strides.size() != shape.size() ||
        !viewFits(shape, view.strides, view.offset, view.value.size())) {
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

} // namespace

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
    copyRuns(Walk(shape, {from.strides, to.strides}), size, from.value.bytes() + from.offset * size,
             to.value.bytes() + to.offset * size);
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
