#pragma once

#include "core/edit/ports/layout.h"
#include "core/passes/rewriter.h"

namespace circlet::passes {

/// As TRANSPOSE takes it: dimension i of the result is dimension `permutation[i]` of the input.
using Permutation = std::vector<std::int64_t>;

/// Nothing unless the operator is a TRANSPOSE in scope, by a constant.
std::optional<Permutation> permutationOf(const Rewriter& rewriter, OpId id);
Permutation inverseOf(const Permutation& permutation);
/// Whether it only moves dimensions of size 1, so that the elements of an input of this shape keep their
/// order.
bool keepsOrder(const Permutation& permutation, const Shape& input);

/// Whether the operator is in scope, and leaves the elements of input 0 in their order.
bool onlyReshapes(const Rewriter& rewriter, OpId id);
/// The same, and a RESHAPE to its stored shape could stand for it, whatever the shape of its input.
bool canReshapeFromAnyShape(const Rewriter& rewriter, OpId id);

/// Whether this TRANSPOSE reads another, and `mergeTransposePair` can make one of the two, or none.
bool canMergeTransposePair(const Rewriter& rewriter, OpId id);
void mergeTransposePair(Rewriter& rewriter, OpId id);

} // namespace circlet::passes
