// Carries a change of shape or type downstream.
#pragma once

#include "core/base/progress.h"
#include "core/model/editor.h"

namespace circlet {

/// For a list of operators to visit. Called subgraphs come later in the file than their callers.
struct ExecutionOrder {
    const Model* model;
    bool calleesFirst = false;

    bool operator()(OpId a, OpId b) const {
        const int first = model->subgraphOf(a);
        const int second = model->subgraphOf(b);
        return first != second ? (first > second) == calleesFirst : a != b && model->precedes(a, b);
    }
};

/// Looks again at the operators that the edit since `before` reaches, in execution order and into the
/// subgraphs that they call. An output changes only where the edit changed what is inferred for it.
void followShapes(Editor& editor, const Model& before, const Progress& progress = {});

/// The dimensions that a tensor should have now that its inferred shape has gone from `was` to `is`, or
/// nothing if they stay.
std::optional<Shape> followedDims(const Tensor& tensor, const std::optional<Shape>& was,
                                  const std::optional<Shape>& is);

} // namespace circlet
