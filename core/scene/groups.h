#pragma once

#include "core/scene/settings.h"

namespace circlet::scene {

/// Operators that follow each other in the stored order. So closing a group never makes a cycle.
struct Group {
    /// Unique in the subgraph, and made of titles rather than indices.
    std::string key;
    /// `printable`: "mlp", "32 × layers".
    std::string title;
    /// Indices of operators.
    int begin = 0;
    int end = 0;
    /// -1 at the top.
    int parent = -1;
    /// How many like blocks it is made of; 0 for a scope or a single block.
    int repeats = 0;

    bool operator==(const Group&) const = default;
};

struct Groups {
    /// Each comes before those in it, and those in stored order.
    std::vector<Group> all;
    /// By the index of an operator: the smallest group that holds it, or -1.
    std::vector<int> innermost;

    bool operator==(const Groups&) const = default;
};

/// A subgraph that the model lacks has no groups.
Groups findGroups(const Model& model, int subgraph, Grouping grouping);

} // namespace circlet::scene
