// The inputs and outputs of a subgraph, with which its signatures are kept in step.
#pragma once

#include "core/model/editor.h"

namespace circlet {

enum class Side : std::uint8_t { Inputs, Outputs };

/// Signatures lose the tensors that leave the list, and gain the new ones under their own names.
void setBoundary(Editor& editor, int subgraph, Side side, const std::vector<TensorId>& tensors);
/// These two do nothing if it is so already.
void addToBoundary(Editor& editor, Side side, TensorId id);
void removeFromBoundary(Editor& editor, Side side, TensorId id);

/// With all of the subgraph's inputs and outputs.
Signature signatureOf(const Model& model, int subgraph, std::string key);

} // namespace circlet
