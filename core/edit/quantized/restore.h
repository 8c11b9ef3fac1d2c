#pragma once

#include "core/edit/call.h"

namespace circlet::quantized {

/// Runs after each line, so that the real values in a quantised model are what the line would give in a
/// float one. It mends what the line broke, and nothing that was wrong before.
void restoreQuantization(EditCall& call);

} // namespace circlet::quantized
