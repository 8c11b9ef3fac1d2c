// The sliding window of a convolution or a pooling, for the reference kernels and the fast ones.
#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

/// One spatial axis. For TRANSPOSE_CONV, `input` is the size of its output and `output` of its input.
struct Slide {
    std::int64_t input = 1;
    std::int64_t output = 1;
    std::int64_t window = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t padBefore = 0;
    std::int64_t padAfter = 0;

    /// Which input position a tap of the window at `position` reads.
    std::int64_t source(std::int64_t position, std::int64_t tap) const {
        return position * stride - padBefore + tap * dilation;
    }
    /// The taps that fall inside the input are those in [firstTap, endTap).
    std::int64_t firstTap(std::int64_t position) const { return tapsBefore(position, 0); }
    std::int64_t endTap(std::int64_t position) const { return tapsBefore(position, input); }

private:
    std::int64_t tapsBefore(std::int64_t position, std::int64_t edge) const;
};

/// A pixel of the input, numbered over batch and space, and the element of the window that lies on it.
struct Tap {
    std::int64_t source = 0;
    std::int64_t index = 0;
};

struct Window {
    std::int64_t batches = 0;
    /// `depth` has size 1 but for CONV_3D.
    Slide depth;
    Slide height;
    Slide width;

    /// `wide` is the tensor that the window slides over, and `size` its extent, outermost first. Throws
    /// unless `narrow` has one pixel for each of its positions.
    Window(const KernelCall& call, const Value& wide, const Value& narrow, const Shape& size);

    std::int64_t tapCount() const { return depth.window * height.window * width.window; }
    std::int64_t positionCount() const { return batches * depth.output * height.output * width.output; }
    /// The taps of one position that fall inside the input.
    void tapsAt(std::int64_t position, std::vector<Tap>& taps) const;
};

Window poolingWindow(const KernelCall& call);

} // namespace circlet::run
