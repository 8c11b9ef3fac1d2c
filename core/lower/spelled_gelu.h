#pragma once

#include "core/model/editor.h"

namespace circlet {

/// If these two tensors, the input and the output of an erf, are part of 0.5 * x * (1 + erf(x / sqrt(2)))
/// and of nothing else, makes the last product a GELU of x. The factors may come in any order.
bool fuseSpelledGelu(Editor& editor, TensorId erfInput, TensorId erfOutput);

} // namespace circlet
