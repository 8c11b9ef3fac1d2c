// Computes now what does not depend on the model's inputs.
#pragma once

#include "core/model/array.h"
#include "core/model/editor.h"

namespace circlet {

/// Whether constants and static shapes decide the operator's outputs. Reads no weights.
bool canFold(const Model& model, OpId id);
/// Throws where a kernel is missing or fails.
std::vector<Array> foldedOutputs(const Model& model, OpId id);
/// Makes its outputs constants, and removes the operators that only it needed.
void fold(Editor& editor, OpId id);

} // namespace circlet
