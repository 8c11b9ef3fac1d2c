#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

/// The products of a BATCH_MATMUL: each is [rows, depth] times [depth, columns], after any transposing.
struct MatrixBatch {
    struct Pair {
        /// Where the two matrices start, in elements.
        std::int64_t left = 0;
        std::int64_t right = 0;
    };

    bool leftTransposed = false;
    bool rightTransposed = false;
    std::int64_t rows = 0;
    std::int64_t depth = 0;
    std::int64_t columns = 0;
    /// In the order of the output.
    std::vector<Pair> pairs;

    explicit MatrixBatch(const KernelCall& call);
};

} // namespace circlet::run
