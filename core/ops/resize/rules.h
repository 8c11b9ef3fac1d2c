// The rules for a resize, from which each operator's definition takes two. The first says which dimensions
// are the same, whatever their sizes (links.h). The second says what to rewrite for new sizes (site.h).
#pragma once

#include "core/ops/definition.h"

namespace circlet::resize {

// links.cpp
void linkNothing(Links& links);
void linkSameShape(Links& links);
void linkBroadcast(Links& links);
void linkConvolution(Links& links);
void linkPooling(Links& links);
void linkBatchAndChannels(Links& links);
void linkBatch(Links& links);
void linkFullyConnected(Links& links);
void linkMatrixProduct(Links& links);
void linkRecurrent(Links& links);
void linkReduction(Links& links);
void linkReshape(Links& links);
void linkSqueeze(Links& links);
void linkExpandDims(Links& links);
void linkTranspose(Links& links);
void linkConcatenation(Links& links);
void linkPack(Links& links);
void linkUnpack(Links& links);
void linkSplit(Links& links);
void linkPad(Links& links);
void linkRepeated(Links& links);
void linkSlice(Links& links);
void linkGather(Links& links);
void linkLeadingAxes(Links& links);

// reshape.cpp
void adaptReshape(Site& site);

// slices.cpp
void adaptSlice(Site& site);
void adaptStridedSlice(Site& site);
void adaptGather(Site& site);
void adaptSplit(Site& site);
void adaptTopK(Site& site);

// images.cpp
void adaptTransposedConvolution(Site& site);
void adaptPooling(Site& site);
void adaptImageResize(Site& site);
void adaptPad(Site& site);
void adaptSpaceToBatch(Site& site);
void adaptBatchToSpace(Site& site);

// arithmetic.cpp
void adaptElementWise(Site& site);
void adaptMatrixProduct(Site& site);
void adaptFullyConnected(Site& site);
void adaptRecurrent(Site& site);
/// Refuses a change of the last dimension, and doubts a sum that reaches the weights.
void checkWeightsStillFit(Site& site);

// derived_numbers.cpp
void adaptReduction(Site& site);

// repeats.cpp
void adaptTile(Site& site);
void adaptBroadcastTo(Site& site);
void adaptFill(Site& site);

// site.cpp
/// For an operator with no rule of its own, whose constants may hold the old size.
void doubtConstants(Site& site);
void refuseNewValue(Site& site);

} // namespace circlet::resize
