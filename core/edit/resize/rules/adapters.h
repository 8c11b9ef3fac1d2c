// The second half of each operator's rule: what to rewrite for new sizes. rule_list.cpp says whose each is.
#pragma once

#include "core/edit/resize/rules/site.h"

namespace circlet::resize {

// reshape.cpp
void adaptReshape(Site& site);

// slices.cpp
void adaptSlice(Site& site);
void adaptStridedSlice(Site& site);
void adaptGather(Site& site);
void adaptSplit(Site& site);
void adaptTopK(Site& site);

// images.cpp
void adaptTransposedConvolution(Site& site);
void adaptPooling(Site& site);
void adaptImageResize(Site& site);
void adaptPad(Site& site);
void adaptSpaceToBatch(Site& site);
void adaptBatchToSpace(Site& site);

// arithmetic.cpp
void adaptElementWise(Site& site);
void adaptMatrixProduct(Site& site);
void adaptFullyConnected(Site& site);
void adaptRecurrent(Site& site);
/// Refuses a change of the last dimension, and doubts a sum that reaches the weights.
void checkWeightsStillFit(Site& site);

// derived_numbers.cpp
void adaptReduction(Site& site);
void followDerivedNumbers(Site& site);

// repeats.cpp
void adaptTile(Site& site);
void adaptBroadcastTo(Site& site);
void adaptFill(Site& site);
/// Converters write a broadcast as a product with a constant of ones.
void followSpreadingConstants(Site& site);
/// For every operator, after its own rule: inputs that shared a dimension must go on doing so.
void keepLinks(Site& site);
/// The constant with another size along an axis, if it is the same all along it.
std::optional<Array> repeatedAlong(const Array& values, std::size_t axis, std::int64_t size);
inline constexpr std::int64_t maxRepeatedElements = 1 << 20;

} // namespace circlet::resize
