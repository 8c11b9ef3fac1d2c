// One node on its way through the session.
#pragma once

#include "core/lower/source_graph.h"
#include "core/lower/torch/scope.h"

namespace circlet::lower::torch {

/// The tensors and symbols that an argument names, lists included.
void collectNamed(const Argument& argument, std::vector<std::string>& names);

/// The type is the one in the Circle model if `lowered`, and otherwise the archive's.
SourceValue describeValue(const Scope& scope, const Argument& named, bool lowered);
/// `position` names a node that has no result.
SourceNode describeNode(const Scope& scope, const FxNode& node, std::size_t position, bool lowered);

/// Runs the lowering, and holds its results to the types and shapes that the archive states. A result that
/// nothing reads may be none.
Values applyLowering(Scope& scope, const FxNode& node, const Registry::Match& match);

/// Whether it reads or gives a complex tensor.
bool touchesComplex(const Scope& scope, const FxNode& node);

/// Whether the node transposes a constant matrix. That is put off, since a product can do without it,
/// and then the weights need not be read.
bool transposesConstantMatrix(Scope& scope, const FxNode& node);

} // namespace circlet::lower::torch
