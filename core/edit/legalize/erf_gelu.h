// The way out of a custom Erf that is part of a GELU, as TensorFlow's converter leaves it.
#pragma once

#include "core/model/editor.h"

namespace circlet {

/// Whether the operator is the Erf or FlexErf of `s x (1 + erf(x / √2))`, in FLOAT32.
bool isErfOfGelu(const Model& model, OpId id);
/// Replaces that formula by a GELU, and by a MUL after it unless `s` is a half.
void erfToGelu(Editor& editor, OpId id);

} // namespace circlet
