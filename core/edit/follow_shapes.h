// Carries a change of shape or type downstream.
#pragma once

#include "core/base/progress.h"
#include "core/model/editor.h"

namespace circlet {

/// Looks again at the operators that the edit since `before` reaches, in execution order and into the
/// subgraphs that they call. An output changes only where the edit changed what is inferred for it.
void followShapes(Editor& editor, const Model& before, const Progress& progress = {});

/// The dimensions that a tensor should have now that its inferred shape has gone from `was` to `is`, or
/// nothing if they stay.
std::optional<Shape> followedDims(const Tensor& tensor, const std::optional<Shape>& was,
                                  const std::optional<Shape>& is);

} // namespace circlet
