// What `info` tells of a model.
#pragma once

#include "core/analysis/cost.h"

namespace circlet {

struct ModelSummary {
    struct Kind {
        /// Not yet `printable`.
        std::string type;
        std::int64_t count = 0;
        OperatorCost cost;
    };

    /// The most frequent first.
    std::vector<Kind> kinds;
    /// Each subgraph counts once, however often it runs.
    OperatorCost cost;
    /// Of the first subgraph.
    MemoryProfile memory;
};

ModelSummary summarize(const Model& model);

/// "1×10", or "1×10 (inferred)" where the converter stored no shape and the operator knows better.
std::string shapeText(const Model& model, TensorId id);

} // namespace circlet
