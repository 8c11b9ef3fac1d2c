// Limits that the kernels of several runtimes share, beyond the basic ones of limit.h.
#pragma once

#include "core/targets/limit.h"

namespace circlet::targets {

Limit atMostInputs(int count);
Limit atMostOutputs(int count);
/// No tensor in the slots from `first` to `last`. `need` completes "TARGET needs".
Limit absent(int first, int last, std::string_view need);
/// The only custom operators that it has.
Limit customCodeIn(std::vector<std::string> codes, std::string_view advice);

/// On every input and output. What reads a tensor of too high a rank is not blamed for its result too.
Limit ranksUpTo(int rank);
/// For the axes of a reduction, and their like.
Limit atMostValues(Slot slot, int count);
Limit notNegative(Slot slot);
/// The kernel does not broadcast.
Limit equalShapes();
/// CONV_2D's filter has as many channels as its input.
Limit ungrouped();

/// As many scales as that dimension is long; -1 is the last.
Limit scaleForEachChannel(Slot slot, int axis);
/// The output has the scale and zero point of input 0, to within the 1e-6 that pooling kernels allow.
Limit poolsOnOneScale();
/// ONE's small kernels fuse only RELU and its like, and their integer ones read TANH as NONE.
Limit fusesClamps();

} // namespace circlet::targets
