// Carries a change of shape or type downstream.
#pragma once

#include "core/base/progress.h"
#include "core/model/editor.h"

namespace circlet {

/// Looks again at the operators that the edit since `before` reaches, in execution order and into the
/// subgraphs that they call. An output changes only where the edit changed what is inferred for it.
/// `prepare` is called before each look, and may change that operator and its constants.
void followShapes(Editor& editor, const Model& before, const Progress& progress = {},
                  const std::function<void(OpId)>& prepare = {});

} // namespace circlet
