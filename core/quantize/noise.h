// Where the noise in a model's outputs comes from. Each source is measured alone, in the float model.
#pragma once

#include "core/quantize/observation.h"
#include "core/quantize/sharing.h"
#include "core/quantize/trials.h"

namespace circlet::quantizer {

/// The rounding of the tensors on one grid, or of the weights of one operator.
struct NoiseSource {
    SharedGrid grid;
    OpId weightsOf;
    /// As `Trials::noiseOf` gives it.
    double noise = 0;
};

/// Loudest first.
std::vector<NoiseSource> surveyNoise(const Model& floats, const Plan& plan, const Trials& trials,
                                     const Progress& progress);

/// Narrower ranges for the grids of 8 bits where clipping the rare values costs less than rounding all of
/// them coarsely. It uses the even samples. Empty if a model is too large, or the samples too few, to tell.
Ranges clippedRanges(const Model& floats, const Plan& plan, const Trials& trials, const Progress& progress);

/// For each layer, what makes up for the mean error that rounding its weights brings.
std::unordered_map<OpId, std::vector<float>> biasCorrections(const Model& floats, const Plan& plan,
                                                             const Observation& observation,
                                                             const Progress& progress);

} // namespace circlet::quantizer
