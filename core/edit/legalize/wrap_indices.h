#pragma once

#include "core/model/editor.h"

namespace circlet {

/// Has a GATHER or GATHER_ND count negative indices from the end, as NumPy, PyTorch and ONNX do. Constant
/// indices are rewritten, and computed ones pass through a FLOOR_MOD.
void wrapIndices(Editor& editor, OpId id);

} // namespace circlet
