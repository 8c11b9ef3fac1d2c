// Each family's file adds its reference kernels to the registry.
#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

void addUnaryKernels(Registry& registry);
void addBinaryKernels(Registry& registry);
void addReductionKernels(Registry& registry);
void addNormalizationKernels(Registry& registry);
void addConvolutionKernels(Registry& registry);
void addMatrixKernels(Registry& registry);
void addImageKernels(Registry& registry);
void addShapeKernels(Registry& registry);
void addLayoutKernels(Registry& registry);
void addIndexingKernels(Registry& registry);
void addSearchKernels(Registry& registry);
void addRecurrentKernels(Registry& registry);
void addControlKernels(Registry& registry);
void addDetectionKernels(Registry& registry);
void addMediaPipeKernels(Registry& registry);
// These add special kernels to operators of the families above.
void addComplexKernels(Registry& registry);
void addIntegerKernels(Registry& registry);
void addIntegerLstmKernels(Registry& registry);

} // namespace circlet::run
