// Walking strided views of tensors, which is what broadcasting, reducing and most copying come down to.
#pragma once

#include "core/model/shape.h"

#include <array>

namespace circlet {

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

/// Whether a view that has elements stays within the first `available`.
bool viewFits(const Shape& shape, const Shape& strides, std::int64_t offset, std::int64_t available);
/// Copies elements of `size` bytes from view 0 of the walk to view 1, with no bounds checks.
void copyRuns(Walk walk, std::int64_t size, const std::uint8_t* from, std::uint8_t* to);

} // namespace circlet
