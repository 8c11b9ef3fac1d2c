// The inputs and outputs of a subgraph, with which its signatures are kept in step.
#pragma once

#include "core/model/editor.h"

namespace circlet {

enum class Side : std::uint8_t { Inputs, Outputs };

const std::vector<TensorId>& boundaryOf(const Model& model, int subgraph, Side side);
/// Whether whoever runs the model calls this subgraph. The ends of any other are its calling operator's.
bool isEntry(const Model& model, int subgraph);
/// The tensor that takes the place of one that leaves the list, or else that one itself.
TensorId heirOf(TensorId id, const std::vector<TensorId>& old, const std::vector<TensorId>& tensors);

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
/// Its name in the first signature that has it; empty if none does.
std::string aliasOf(const Model& model, Side side, TensorId id);
/// Makes a copied tensor an input or output, under the name that its own model's signature has for it.
void exposeCopy(Editor& editor, Side side, TensorId id, const Model& source, TensorId original);

/// With all of the subgraph's inputs and outputs.
Signature signatureOf(const Model& model, int subgraph, std::string key);

} // namespace circlet
