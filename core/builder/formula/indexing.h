// Every kind of indexing becomes one GATHER or scatter along merged axes: unlike GATHER_ND, ONE's importer
// takes that with dynamic sizes too.
#pragma once

#include "core/builder/formula/slicing.h"

namespace circlet::formula {

/// Positions along an axis as INT32, with the negative ones counted from its end.
Value wrappedPositions(const Value& positions, const Size& size);
/// The flat positions at which a constant mask is true.
Value truePositions(const Value& mask);

/// NumPy's `x[indices]`, where no value stands for a whole axis.
Value readIndexed(const Value& x, const Values& indices);
/// `x`, after `x[indices] = values` or `+=`.
Value writeIndexed(const Value& x, const Values& indices, const Value& values, bool accumulate);

/// The flat position in `x` of each element of `index`, which gives its coordinate along the axis.
Value elementPositions(const Value& x, std::int64_t axis, const Value& index);
Value gatherElements(const Value& x, std::int64_t axis, const Value& index);
Value scatterElements(const Value& x, std::int64_t axis, const Value& index, const Value& updates,
                      bool accumulate);
/// `x`, with the entries of `updates` along the axis written or added at the `positions`, a vector.
Value scatterAlong(const Value& x, std::int64_t axis, const Value& positions, const Value& updates,
                   bool accumulate);
/// `x`, with `source` in the place of that slice of it.
Value replaceSlice(const Value& x, const Value& source, std::int64_t axis, const Size& start, const Size& end,
                   std::int64_t step = 1);

/// With one count for each axis.
Value tile(const Value& x, const Sizes& times);
Value reversed(const Value& x, std::int64_t axis);
/// Each entry along the axis, several times in a row.
Value repeatEach(const Value& x, std::int64_t axis, std::int64_t times);
/// Splits the axes from `first` on into `parts`, puts those in `order`, and merges them to `merged`.
Value rearranged(const Value& x, std::int64_t first, const Sizes& parts, const Axes& order,
                 const Sizes& merged);
/// The windows of `length` entries, `step` apart, in the place of the axis: [windows, length].
Value windowsOf(const Value& x, std::int64_t axis, std::int64_t length, std::int64_t step,
                std::int64_t dilation = 1);
/// Where each element of a strided view lies in its storage.
std::vector<std::int64_t> storageOffsets(const Shape& sizes, const Shape& strides, std::int64_t first);
/// For each place of a matrix, how far it lies above the main diagonal.
Value diagonalOffsets(const Value& near, const Size& rows, const Size& columns);

/// What a sample outside the image is, in PyTorch's order.
enum class Outside : std::uint8_t { Zeros, Border, Reflection };

enum class Interpolation : std::uint8_t { Linear, Nearest, Cubic };

struct GridSampling {
    Interpolation interpolation = Interpolation::Linear;
    Outside outside = Outside::Zeros;
    bool alignCorners = false;
};

/// An NCHW image at the places [N, rows, columns, (x, y)], which run from -1 to 1.
Value sampleGrid(const Value& image, const Value& grid, const GridSampling& sampling);

} // namespace circlet::formula
