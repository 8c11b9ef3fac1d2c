// Works out what a RESHAPE should give once its input has another size. The file says only "16 × 32", not
// which of those numbers is the batch, so this lines the dimensions of input and output up by their products.
#pragma once

#include "core/model/shape.h"

namespace circlet::resize {

/// One dimension of a model input that changes. A dynamic dimension counts as 1 in `from`.
struct Growth {
    std::int64_t from = 1;
    std::int64_t to = 1;

    bool operator==(const Growth&) const = default;
};

/// `oldInput` and `oldOutput` are static, and `newInput` may not be. Throws an `Error` with the reason if
/// no dimension of the output can take a change. `lastIsFixed` says that weights read the output.
Shape reshapeTarget(const Shape& oldInput, const Shape& newInput, const Shape& oldOutput,
                    std::span<const Growth> growths, bool lastIsFixed = false);

/// Converters write a TRANSPOSE that moves only dimensions of size 1 as a RESHAPE. This gives its permutation
/// if one of those has grown, so that it has to be a TRANSPOSE again.
std::optional<Shape> hiddenPermutation(const Shape& oldInput, const Shape& newInput, const Shape& oldOutput);

} // namespace circlet::resize
