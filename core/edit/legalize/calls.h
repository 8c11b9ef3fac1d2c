// Puts the operators of a called subgraph in the place of the call.
#pragma once

#include "core/model/editor.h"

#include <map>

namespace circlet {

/// For each subgraph index that some option holds, the operators that hold it.
using Callers = std::map<std::int64_t, std::vector<OpId>>;
Callers callersIn(const Model& model);

/// A WHILE can be unrolled if constants alone decide how often it goes round. Reads no weights.
std::optional<std::string> whyNotUnrollable(const Model& model, OpId id);
/// Both of these remove the subgraphs that nothing calls afterwards, so later ones move up.
void unroll(Editor& editor, OpId id);

/// For a STABLEHLO_COMPOSITE, which carries its own decomposition.
std::optional<std::string> whyNotInlinable(const Model& model, OpId id);
void inlineComposite(Editor& editor, OpId id);

} // namespace circlet
