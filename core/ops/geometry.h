// Index arithmetic that shape rules, kernels, lowerings and passes must agree on.
#pragma once

#include "core/model/shape.h"
#include "core/schema/record.h"

namespace circlet {

/// One spatial axis of a convolution or a pooling.
struct WindowAxis {
    /// `dynamicDim` if the input is; zero or less if a VALID window does not fit.
    std::int64_t output = 0;
    std::int64_t padBefore = 0;
    std::int64_t padAfter = 0;
};

/// Stride and dilation must be positive. For TRANSPOSE_CONV pass its output size as `input`: the padding
/// is then what is cut from the full result.
WindowAxis windowAxis(Padding padding, std::int64_t input, std::int64_t window, std::int64_t stride,
                      std::int64_t dilation = 1);

/// What a slice takes along one dimension of its input.
struct SliceAxis {
    std::int64_t start = 0;
    std::int64_t step = 1;
    /// `dynamicDim` if it is not known.
    std::int64_t count = 0;
    /// For a strided slice: its entry of the three lists, and its dimension of the output; -1 for none.
    std::int64_t entry = -1;
    std::int64_t output = -1;
};

struct SliceGeometry {
    /// One for each dimension of the input.
    std::vector<SliceAxis> axes;
    /// With new axes added and shrunk ones removed.
    Shape output;

    /// For `Array::strided`, given the static input shape: a view with the `counts` as its shape.
    Shape counts() const;
    Shape strides(const Shape& input) const;
    std::int64_t offset(const Shape& input) const;
};

/// STRIDED_SLICE, with all five masks and `offset`. The three lists have one length, and may hold
/// `unknownValue`. Throws an `Error` on a zero stride, too many entries or a shrunk index out of range.
SliceGeometry stridedSliceGeometry(const Shape& input, std::span<const std::int64_t> begin,
                                   std::span<const std::int64_t> end, std::span<const std::int64_t> strides,
                                   const Options& options);

/// The strides that repeat a dense tensor of shape `from` over `to`. Throws if it does not broadcast.
Shape broadcastStrides(const Shape& from, const Shape& to);

/// For each dimension, whether `axes` names it. Axes may repeat; one out of range throws an `Error`.
std::vector<bool> axisMask(std::span<const std::int64_t> axes, std::size_t rank);

} // namespace circlet
