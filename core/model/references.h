// Where each part keeps its references, for code that renumbers them.
#pragma once

#include "core/model/parts.h"

#include <functional>

namespace circlet {

/// Each function gets a reference and returns what it becomes. One that is left out changes nothing.
struct ReferenceMap {
    std::function<TensorId(TensorId)> tensor = std::identity();
    std::function<BufferId(BufferId)> buffer = std::identity();
    std::function<CodeId(CodeId)> code = std::identity();
    std::function<std::int64_t(std::int64_t)> subgraph = std::identity();
};

Operator mapReferences(Operator op, const ReferenceMap& map);
Tensor mapReferences(Tensor tensor, const ReferenceMap& map);
Subgraph mapReferences(Subgraph subgraph, const ReferenceMap& map);
Signature mapReferences(Signature signature, const ReferenceMap& map);
ModelInfo mapReferences(ModelInfo info, const ReferenceMap& map);

} // namespace circlet
