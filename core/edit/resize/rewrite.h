#pragma once

#include "core/edit/call.h"
#include "core/ops/resize/site.h"

namespace circlet::resize {

/// Makes the changes that an operator's rule asked for.
void applyRewrite(EditCall& call, OpId id, const Rewrite& rewrite);

} // namespace circlet::resize
