// Strided views of the values of a run.
#pragma once

#include "core/model/strided_walk.h"
#include "core/ops/geometry.h"
#include "core/run/engine/value.h"

namespace circlet::run {

/// Part of a value: element `offset`, and from there one stride for each dimension of what is copied.
struct View {
    const Value& value;
    Shape strides;
    std::int64_t offset = 0;
};

/// The whole value, read as if it had this shape.
View denseView(const Value& value, const Shape& shape);
/// The value from the element at `start` on.
View viewFrom(const Value& value, const Shape& start);

/// Moves elements by their size alone. Throws if either view leaves its value.
void copyView(const Shape& shape, const View& from, const View& to);
/// `count` neighbouring elements, checked in the same way.
void copyElements(const Value& from, std::int64_t first, const Value& to, std::int64_t at,
                  std::int64_t count);

/// Sets each element of the output to `function` of the two elements of type T that broadcast to it.
template <class T, class Function>
void combineElements(const Value& left, const Value& right, const Value& output, Function function) {
    const Shape& shape = output.shape();
    Walk walk(shape, {broadcastStrides(left.shape(), shape), broadcastStrides(right.shape(), shape)});
    const std::int64_t length = walk.length();
    const std::int64_t leftStep = walk.step(0);
    const std::int64_t rightStep = walk.step(1);
    for (auto* out = output.data<decltype(function(T{}, T{}))>(); !walk.done(); walk.next()) {
        const T* a = left.data<T>() + walk.offset(0);
        const T* b = right.data<T>() + walk.offset(1);
        for (std::int64_t i = 0; i < length; ++i) {
            *out++ = function(a[i * leftStep], b[i * rightStep]);
        }
    }
}

} // namespace circlet::run
