// The passes. Each is defined in the file of its name, or in pass_list.cpp if it only applies a fix.
#pragma once

#include "core/passes/rewriter.h"

namespace circlet::passes {

extern const Pass removeDead;
extern const Pass foldShapes;
extern const Pass foldConstants;
extern const Pass mergeConstants;
extern const Pass mergeDuplicates;
extern const Pass removeIdentities;
extern const Pass removeNeutral;
extern const Pass removeQuantizePairs;
extern const Pass mergeTransposes;
extern const Pass mergeReshapes;
extern const Pass moveReshapes;
extern const Pass simplifyOperators;
extern const Pass gatherShuffles;
extern const Pass channelsLastInterface;
extern const Pass pushTransposes;
extern const Pass fuseClamps;
extern const Pass fuseHardSwish;
extern const Pass fuseGelu;
extern const Pass fuseInstanceNorm;
extern const Pass fuseRmsNorm;
extern const Pass fuseScaleAndShift;
extern const Pass fuseIntoNextLayer;
extern const Pass fuseDilation;
extern const Pass fusePadding;
extern const Pass fuseActivations;
extern const Pass widenFloat16;

} // namespace circlet::passes
