// Walking strided views of tensors, which is what broadcasting, reducing and most copying come down to.
#pragma once

#include "core/ops/geometry.h"
#include "core/run/engine/value.h"

#include <array>

namespace circlet::run {

/// Visits a shape in row-major order in up to three views at once, a run at a time. Dimensions are
/// merged where every view allows it, so that the runs are as long as they can be.
class Walk {
public:
    /// Each view has one stride, in elements, for each dimension.
    Walk(const Shape& shape, std::initializer_list<Shape> views);

    bool done() const { return done_; }
    void next();
    /// Of every run.
    std::int64_t length() const { return run_.size; }
    /// Where this run starts in a view, and how far apart its elements lie.
    std::int64_t offset(std::size_t view) const { return offsets_[view]; }
    std::int64_t step(std::size_t view) const { return run_.strides[view]; }

private:
    using PerView = std::array<std::int64_t, 3>;
    struct Axis {
        std::int64_t size = 1;
        PerView strides{};
        std::int64_t position = 0;
    };

    Axis run_;
    /// The others, innermost first.
    std::vector<Axis> axes_;
    PerView offsets_{};
    bool done_ = false;
};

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

} // namespace circlet::run
