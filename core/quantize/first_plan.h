// Which operators can be quantised at all.
#pragma once

#include "core/quantize/observation.h"

namespace circlet::quantizer {

/// Throws if the model is quantised already.
void refuseQuantized(const Model& model, const Scheme& scheme);

/// Does the same first. FLOAT16 and sparse weights become plain ones, and the passes make
/// it fit for the target. With `fuses`, activations also move into the layers before them.
Model prepared(const Model& model, const Scheme& scheme, Target target, bool fuses, const Progress& progress);

/// Throws, naming it, if the samples never moved the model's inputs or the result of a layer.
void refuseConstantActivations(const Model& model, const Observation& observation);

/// Each operator at the scheme's precision, unless there is a reason against it. It has no ranges yet.
Plan firstPlan(const Model& model, const Scheme& scheme, const Observation& observation);

} // namespace circlet::quantizer
