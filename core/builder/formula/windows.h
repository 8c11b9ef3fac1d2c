// What convolution and pooling have in common.
#pragma once

#include "core/builder/formula/images.h"

namespace circlet::formula {

using build::Layout;
using build::PadOptions;
using build::Window;

/// With every list at its full length. Throws if a list has another length or a step is not positive.
Window completed(Window window, std::int64_t spatialRank);
/// The same window over an image one row high.
Window withUnitHeight(Window window);

Value toChannelsLast(const Value& x, Layout layout);
Value fromChannelsLast(const Value& x, Layout layout);

/// Whether Circle's SAME gives exactly this padding, on a tensor with its channels last.
bool padsLikeSame(const Shape& dims, const Shape& kernel, const Window& window);
/// Pads the spatial dimensions of a tensor with its channels last.
Value padSpatially(const Value& x, const Window& window, double value = 0,
                   build::PadMode mode = build::PadMode::Constant);

} // namespace circlet::formula
