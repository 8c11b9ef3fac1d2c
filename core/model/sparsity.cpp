#include "core/model/sparsity.h"

#include "core/base/error.h"

#include <algorithm>
#include <numeric>

namespace circlet {
namespace {

/// A dimension of the tensor once its blocks are dimensions of their own.
struct Extent {
    std::int64_t size = 0;
    std::int64_t stride = 0;
};

void checkTraversal(const Sparsity& sparsity, std::size_t rank) {
    std::vector<std::int32_t> all(rank + sparsity.blockMap.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<std::int32_t> sorted = sparsity.traversalOrder;
    std::sort(sorted.begin(), sorted.end());
    if (sorted != all || sparsity.levels.size() != all.size()) {
        fail("its sparsity must describe each of {} dimensions once in traversal_order and dim_metadata",
             all.size());
    }
}

std::vector<Extent> extentsOf(const Sparsity& sparsity, const Shape& shape) {
    const Shape strides = stridesOf(shape);
    std::vector<Extent> extents;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        extents.push_back({shape[i], strides[i]});
    }
    const auto& order = sparsity.traversalOrder;
    for (const std::int32_t blocked : sparsity.blockMap) {
        const auto level = std::find(order.begin(), order.end(), std::ssize(extents)) - order.begin();
        const std::int64_t size = sparsity.levels[level].denseSize;
        if (blocked < 0 || blocked >= std::ssize(shape) || size <= 0 || extents[blocked].size < size ||
            extents[blocked].size % size != 0) {
            fail("its sparse blocks of size {} do not divide dimension {}", size, blocked);
        }
        extents.push_back({size, extents[blocked].stride});
        extents[blocked] = {extents[blocked].size / size, extents[blocked].stride * size};
    }
    return extents;
}

std::vector<std::int64_t> expandDense(const std::vector<std::int64_t>& positions, Extent extent) {
    std::vector<std::int64_t> next;
    for (const std::int64_t position : positions) {
        for (std::int64_t i = 0; i < extent.size; ++i) {
            next.push_back(position + i * extent.stride);
        }
    }
    return next;
}

std::vector<std::int64_t> expandSparse(const std::vector<std::int64_t>& positions, Extent extent,
                                       const SparseLevel& level) {
    const auto& segments = level.segments.values;
    const auto& indices = level.indices.values;
    if (segments.size() != positions.size() + 1 || !std::is_sorted(segments.begin(), segments.end()) ||
        segments.front() != 0 || segments.back() != std::ssize(indices)) {
        fail("its array_segments must be {} rising numbers from 0 to {}", positions.size() + 1,
             indices.size());
    }
    std::vector<std::int64_t> next;
    for (std::size_t p = 0; p < positions.size(); ++p) {
        for (std::int32_t i = segments[p]; i < segments[p + 1]; ++i) {
            if (indices[i] < 0 || indices[i] >= extent.size) {
                fail("its sparse index {} lies outside a dimension of size {}", indices[i], extent.size);
            }
            next.push_back(positions[p] + indices[i] * extent.stride);
        }
    }
    return next;
}

} // namespace

std::vector<std::int64_t> denseIndices(const Sparsity& sparsity, const Shape& shape, std::int64_t limit) {
    checkTraversal(sparsity, shape.size());
    const std::vector<Extent> extents = extentsOf(sparsity, shape);
    std::vector<std::int64_t> positions{0};
    for (const SparseLevel& level : sparsity.levels) {
        limit = std::max(limit, std::ssize(level.segments.values));
    }
    for (std::size_t i = 0; i < extents.size(); ++i) {
        const SparseLevel& level = sparsity.levels[i];
        const Extent extent = extents[sparsity.traversalOrder[i]];
        if (level.format == DimensionType::SPARSE_CSR) {
            positions = expandSparse(positions, extent, level);
        } else if (level.format != DimensionType::DENSE) {
            fail("level {} of its sparsity has the unknown format {}", i, static_cast<int>(level.format));
        } else if (level.denseSize != extent.size) {
            fail("level {} of its sparsity has dense_size {}, but the dimension has {}", i, level.denseSize,
                 extent.size);
        } else if (extent.size > 0 && std::ssize(positions) > limit / extent.size) {
            fail("its sparsity describes more values than are stored");
        } else {
            positions = expandDense(positions, extent);
        }
    }
    return positions;
}

} // namespace circlet
