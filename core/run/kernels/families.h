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

} // namespace circlet::run
