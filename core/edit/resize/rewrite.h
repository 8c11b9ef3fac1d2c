#pragma once

#include "core/edit/call.h"
#include "core/ops/resize/site.h"

#include <map>

namespace circlet::resize {

/// The constant that took the place of an old one for these values, so that its readers go on sharing one.
using Successors = std::map<std::pair<TensorId, Integers>, TensorId>;

/// Makes the changes that an operator's rule asked for.
void applyRewrite(EditCall& call, OpId id, const Rewrite& rewrite, Successors& successors);

} // namespace circlet::resize
