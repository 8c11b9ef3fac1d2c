// Runs a resized model, where its stored shapes cannot show that it works.
#pragma once

#include "core/edit/resize/carry.h"

namespace circlet::resize {

/// Throws unless the model runs with two sizes for each dimension that `shapes` makes dynamic.
void tryDynamicSizes(const EditCall& call, std::span<const NewShape> shapes);
/// Throws if the model ran before the resize and does not now.
void tryNewSizes(const EditCall& call, std::span<const NewShape> shapes);

} // namespace circlet::resize
