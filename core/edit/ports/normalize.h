// Makes a model subtract a mean from an input and divide it by a deviation. `axis` is that of the channels.
#pragma once

#include "core/edit/call.h"
#include "core/edit/ports/port.h"
#include "core/edit/ports/scaling.h"

namespace circlet::ports {

/// Removes the operators with which the graph begins by scaling the input, and returns what they did. So a
/// second change adds no operators to those of the first.
Scaling takeScalingOff(Port& input, int axis);
/// The input must have the graph's encoding. `outer` is the one that it is to get, and may have afterwards.
void addScaling(EditCall& call, Port& input, int axis, const Scaling& scaling,
                const quantized::Encoding& outer);

} // namespace circlet::ports
