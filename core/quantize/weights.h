// Turns float constants into stored numbers, a piece at a time, so that large ones stay out of memory.
#pragma once

#include "core/model/array.h"
#include "core/quantize/plan.h"

namespace circlet::quantizer {

/// These leave out the values that stand for minus infinity, and throw on NaN and on plus infinity.
Range rangeOfConstant(const Model& model, TensorId id);
/// With a scale for each entry of `axis`, or one for all.
Quantization weightQuantization(const Model& model, TensorId id, std::optional<int> axis, TensorType type,
                                const Scheme& scheme);

/// The same for the weights of a layer, as the plan has them.
Quantization layerQuantization(const Model& model, OpId layer, const Plan& plan);

/// Of a layer that has one.
Array correctedBias(const Model& model, OpId layer, const Plan& plan);

/// Values beyond the grid are clipped. FLOAT16 takes no quantisation.
Bytes storedBytes(const Model& model, TensorId id, TensorType type, const Quantization& quantization,
                  const Scheme& scheme);

/// Masks and the padding of a max pool hold such values.
inline bool standsForMinusInfinity(float value) {
    return value < -1e30F;
}

} // namespace circlet::quantizer
