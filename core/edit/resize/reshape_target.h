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
/// no dimension of the output can take a change.
Shape reshapeTarget(const Shape& oldInput, const Shape& newInput, const Shape& oldOutput,
                    std::span<const Growth> growths);

} // namespace circlet::resize
