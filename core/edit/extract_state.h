#pragma once

#include "core/edit/extract.h"

namespace circlet {

/// Adds to some operators of one subgraph what their state needs, until nothing more is missing.
/// With `stops`, a value that is assigned is computed within the part, back to these tensors. Without, it
/// becomes an input.
GraphPart partWithState(const Model& model, std::vector<OpId> operators,
                        std::optional<std::vector<TensorId>> stops);

} // namespace circlet
