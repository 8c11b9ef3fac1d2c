// Convolution, pooling and resampling. The options are those of the builder's calls of the same names.
#pragma once

#include "core/builder/formula/slicing.h"
#include "core/builder/layers.h"
#include "core/builder/resize.h"

namespace circlet::formula {

/// `bias` may be none.
Value conv(const Value& x, const Value& weights, const Value& bias, const build::Window& window);
/// The same without CONV_3D, which ONE's importer lacks.
Value convolution(const Value& x, const Value& weights, const Value& bias, build::Window window);
Value convTransposed(const Value& x, Value weights, const Value& bias,
                     const build::TransposedConvOptions& options);
Value pool(const Value& x, bool average, const build::PoolOptions& options);
/// As runtimes compute it, in FLOAT32: 10 × 0.7 is 7, where the exact product is a little less.
double scaledSize(double size, double scale);
Value resize(Value x, const build::ResizeOptions& options);
/// NCHW.
Value depthToSpace(const Value& x, std::int64_t blockSize, build::BlockOrder order);

} // namespace circlet::formula
