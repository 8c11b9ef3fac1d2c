#pragma once

#include "core/model/object.h"
#include "core/scene/settings.h"

namespace circlet::scene {

/// Operators that can run one after the other. So closing a group never makes a cycle.
struct Group {
    /// Unique in the subgraph, and made of titles rather than indices.
    std::string key;
    /// `printable`: "mlp", "32 × layers", "block2a–2g".
    std::string title;
    /// Places in `Groups::order`.
    int begin = 0;
    int end = 0;
    /// -1 at the top.
    int parent = -1;
    /// How many like blocks it is made of; 0 for a scope or a single block.
    int repeats = 0;

    int size() const { return end - begin; }
    bool operator==(const Group&) const = default;
};

struct Groups {
    /// A group, or one operator.
    struct Part {
        /// -1 for an operator.
        int group = -1;
        /// Places in `order`.
        int begin = 0;
        int end = 0;
    };

    /// Each comes before those in it, and those in order.
    std::vector<Group> all;
    /// The indices of the operators, as stored but for the moves that bring each group together.
    std::vector<int> order;
    // By the index of an operator: its place in `order`, and the smallest group that holds it, or -1.
    std::vector<int> places;
    std::vector<int> innermost;

    /// Indices of operators.
    std::span<const int> membersOf(int group) const {
        return std::span(order).subspan(all[group].begin, all[group].size());
    }
    bool holds(int group, std::int64_t index) const {
        return places[index] >= all[group].begin && places[index] < all[group].end;
    }
    /// What lies directly in a group, or at the top for -1.
    std::vector<Part> partsOf(int group) const;
    /// Of those, the ones between two places at which parts meet.
    std::vector<Part> partsOf(int group, int begin, int end) const;
};

/// A subgraph that the model lacks has no groups. To ask more than once, keep a `GroupFinder`.
Groups findGroups(const Model& model, int subgraph, Grouping grouping);

/// The outermost group whose operators are just these objects, or -1. Each object comes once.
int groupOf(const Model& model, int subgraph, const Groups& groups, std::span<const Object> objects);

/// The tensors that pass into a group and out of it, each once, in the order of their use. No constants.
struct Interface {
    std::vector<TensorId> inputs;
    std::vector<TensorId> outputs;
};
Interface interfaceOf(const Model& model, int subgraph, const Groups& groups, int group);

} // namespace circlet::scene
