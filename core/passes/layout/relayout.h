// Operators that work as well in another layout. Throughout, `permutation` is that of the TRANSPOSE which
// leads from the new layout to the one that the operator has now.
#pragma once

#include "core/passes/permutation.h"

namespace circlet::passes {

/// Whether it has a scale for each channel, which would have to move with its axis.
bool isPerChannel(const Tensor& tensor);

bool canRelayout(const Rewriter& rewriter, OpId id, const Permutation& permutation);
/// The slots of the inputs that have the layout: not axes and their like, and not scalars.
std::vector<std::size_t> layoutInputs(const Rewriter& rewriter, OpId id);
/// Whether its outputs have the layout too. Those of a reduction that drops its axes have none.
bool handsOnLayout(const Rewriter& rewriter, OpId id);
/// Brings axes, paddings, masks and constant data into the new layout. Computed inputs are the caller's.
void relayoutOperands(Rewriter& rewriter, OpId id, const Permutation& permutation);

} // namespace circlet::passes
