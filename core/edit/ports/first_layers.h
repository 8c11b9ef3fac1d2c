// Folds a change of an input into the weights of the layers that read it. Each function changes nothing and
// returns false unless the result is exact.
#pragma once

#include "core/edit/call.h"
#include "core/edit/ports/scaling.h"

namespace circlet::ports {

/// Afterwards the layers compute on x what they computed on the scaled x. `axis` is that of the channels.
bool foldScaling(EditCall& call, TensorId input, int axis, const Scaling& scaling);
/// Afterwards they take the channels in reverse order. Quantised weights keep their stored numbers.
bool foldReversal(EditCall& call, TensorId input, int axis);

} // namespace circlet::ports
