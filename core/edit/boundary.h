// The inputs and outputs of a subgraph, with which its signatures are kept in step.
#pragma once

#include "core/model/editor.h"

namespace circlet {

enum class Side : std::uint8_t { Inputs, Outputs };

/// Signatures lose the tensors that leave the list, and gain the new ones under their own names. A new one
/// at the position of one that leaves takes over its name in the signatures.
void setBoundary(Editor& editor, int subgraph, Side side, const std::vector<TensorId>& tensors);
/// These two do nothing if it is so already.
void addToBoundary(Editor& editor, Side side, TensorId id);
void removeFromBoundary(Editor& editor, Side side, TensorId id);
/// Puts `heir` in the place of `old`, in the list and in the signatures.
void replaceInBoundary(Editor& editor, Side side, TensorId old, TensorId heir);
/// Adds an input that takes over the name of `old` in the signatures. That one stays, under its own name.
void addInputAsHeir(Editor& editor, TensorId old, TensorId heir);
/// Gives the tensor this name in the signatures that have it, unless the name is taken there.
void setAlias(Editor& editor, Side side, TensorId id, const std::string& alias);

/// With all of the subgraph's inputs and outputs.
Signature signatureOf(const Model& model, int subgraph, std::string key);

} // namespace circlet
