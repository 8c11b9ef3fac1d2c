// Which outputs of one model feed which inputs of another.
#pragma once

#include "core/model/model.h"

namespace circlet::ports {

/// For each input of the second model's first subgraph, the output that it reads; none where it stays an
/// input.
using Wires = std::vector<TensorId>;

/// "its shape is 1×8, not 1×4", or nothing if the output can feed the input.
std::optional<std::string> whyUnfit(const Model& first, TensorId output, const Model& second, TensorId input);
/// By their names, and then where an output and an input fit each other and nothing else.
Wires likelyWires(const Model& first, const Model& second);

} // namespace circlet::ports
