// What convolution and pooling have in common. Only core/builder includes this.
#pragma once

#include "core/builder/layers.h"

namespace circlet::build {

/// With every list at its full length. Throws if a list has another length or a step is not positive.
Window completed(Window window, int spatialRank);
/// The same window over an image one row high.
Window withUnitHeight(Window window);

TensorId toChannelsLast(Builder& b, TensorId x, Layout layout);
TensorId fromChannelsLast(Builder& b, TensorId x, Layout layout);

/// Whether Circle's SAME gives exactly this padding, on a tensor with its channels last.
bool padsLikeSame(const Shape& dims, const Shape& kernel, const Window& window);
/// Pads the spatial dimensions of a tensor with its channels last.
TensorId padSpatially(Builder& b, TensorId x, const Window& window, double value = 0);

} // namespace circlet::build
