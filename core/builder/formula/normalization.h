// Normalisations. The options are those of the builder's calls of the same names.
#pragma once

#include "core/builder/formula/slicing.h"
#include "core/builder/layers.h"

namespace circlet::formula {

/// Vectors along axis 1. Either may be none.
struct ChannelAffine {
    Value scale;
    Value bias;

    Value apply(const Value& x) const;
};

/// Over the root of its mean square along these axes.
Value overRootMeanSquare(const Value& x, const Axes& axes, double epsilon);
/// To a mean of 0 and a variance of 1 over these axes.
Value standardized(const Value& x, const Axes& axes, double epsilon);
Value instanceNorm(const Value& x, const ChannelAffine& affine, double epsilon);
Value groupNorm(const Value& x, std::int64_t groups, const ChannelAffine& affine, double epsilon);
Value batchNorm(const Value& x, const build::BatchStatistics& statistics);
Value layerNorm(const Value& x, const build::NormOptions& options);
Value rmsNorm(const Value& x, const build::NormOptions& options);
Value lrn(const Value& x, const build::LrnOptions& options);

} // namespace circlet::formula
