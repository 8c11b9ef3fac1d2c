// Keeps what TFLITE_METADATA says about an input or an output true.
#pragma once

#include "core/edit/boundary.h"
#include "core/edit/call.h"

namespace circlet::ports {

/// After a change of the tensor's form or names, which it reads from the two models and their records.
void followDescription(EditCall& call, const Model& before, Side side, TensorId id);
/// After a resize.
void followImageSizes(EditCall& call);

} // namespace circlet::ports
