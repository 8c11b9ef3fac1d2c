#pragma once

#include "core/model/parts.h"

namespace circlet {

/// For each stored value of a sparse tensor, its row-major index in the dense one. Throws if the
/// description contradicts itself or the shape, or describes more than `limit` values.
std::vector<std::int64_t> denseIndices(const Sparsity& sparsity, const Shape& shape, std::int64_t limit);

} // namespace circlet
