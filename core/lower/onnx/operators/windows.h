#pragma once

#include "core/lower/onnx/call.h"

namespace circlet::lower::onnx {

/// With the node's strides, dilations, padding and groups. `bias` may be none.
Value convolve(OnnxCall& call, const Value& x, const Value& weights, const Value& bias);

/// With the node's window.
Value averaged(OnnxCall& call, const Value& x, bool countPadding);

} // namespace circlet::lower::onnx
