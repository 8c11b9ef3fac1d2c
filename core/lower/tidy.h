// The last steps of a lowering.
#pragma once

#include "core/model/editor.h"

namespace circlet {

enum class Placeholders : std::uint8_t { Stay, Go };

/// Removes every operator, tensor, buffer, code and subgraph that the main graph's outputs do not need.
/// Inputs stay. Operators must be in execution order.
void dropUnused(Editor& editor, Placeholders placeholders = Placeholders::Stay);

/// Gives a constant shape to each RESHAPE whose result has turned out to have at most one dynamic size. From
/// a computed one, ONE's importer learns no size at all.
void settleReshapes(Editor& editor);

/// Within each subgraph. Inputs and outputs get the first claim on a name.
void makeNamesUnique(Editor& editor);

/// For after the passes, which hand the origin of every operator that they remove to a neighbour: that of
/// a layer's TRANSPOSE too. Takes an inherited origin away where its node still has an operator of its own.
void dropBorrowedOrigins(Editor& editor);

} // namespace circlet
