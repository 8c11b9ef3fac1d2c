#pragma once

#include "core/analysis/cost.h"
#include "core/scene/groups.h"

namespace circlet {

/// The cost of one subgraph, by operator and by group.
struct CostReport {
    /// A group, or one operator.
    struct Part {
        /// -1 for an operator.
        int group = -1;
        /// Operator indices.
        int begin = 0;
        int end = 0;
        OperatorCost cost;
    };

    Model model;
    int subgraph = 0;
    std::vector<OperatorCost> operators;
    OperatorCost total;
    scene::Groups groups;
    MemoryProfile memory;

    /// What lies directly in a group, or at the top for -1, in stored order.
    std::vector<Part> partsOf(int group) const;
};

/// Empty for a subgraph that the model lacks.
CostReport reportCost(const Model& model, int subgraph, const Progress& progress = {});

} // namespace circlet
