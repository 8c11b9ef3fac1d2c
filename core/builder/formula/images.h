// Convolution, pooling and resampling. The options are those of the builder's calls of the same names.
#pragma once

#include "core/builder/formula/size.h"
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
/// Where in its image, counted row by row, each of the `maxima` of a pooling lies. The channels come first.
Value placesOfMaxima(const Value& x, const Value& maxima, const build::PoolOptions& options);
/// Images of these sizes that hold the values at such places, and 0 elsewhere.
Value unpooled(const Value& values, const Value& places, const Shape& sizes);
/// As runtimes compute it, in FLOAT32: 10 × 0.7 is 7, where the exact product is a little less.
double scaledSize(double size, double scale);
Value resize(Value x, const build::ResizeOptions& options);
/// One axis, of which either size may be dynamic. A scale of 0 is the ratio of the two.
Value resizeAlong(const Value& x, std::int64_t axis, const Size& size, double scale,
                  const build::ResizeOptions& options);
/// The entries at these whole places, given as floats; beyond an end, that end's.
Value entriesAt(const Value& x, std::int64_t axis, const Value& places);
/// NCHW.
Value depthToSpace(const Value& x, std::int64_t blockSize, build::BlockOrder order);

} // namespace circlet::formula
