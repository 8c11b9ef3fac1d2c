// What is drawn of a subgraph and what is joined to what, before any of it has a size.
#pragma once

#include "core/layout/buckets.h"
#include "core/layout/graph.h"
#include "core/scene/groups.h"

#include <map>

namespace circlet::scene {

using layout::countOf;

struct Node {
    enum class Kind : std::uint8_t { Operator, Input, Output, Group };

    Kind kind = Kind::Operator;
    /// Of a closed group, its first.
    OpId op;
    /// Of an input or output. The many that belong to one closed group share a node.
    std::vector<TensorId> tensors;
    /// The closed group that it stands for, and the open one that it lies in.
    int group = -1;
    int parent = -1;

    bool isTerminal() const { return kind == Kind::Input || kind == Kind::Output; }
    bool operator==(const Node&) const = default;
};

struct Link {
    /// Nodes; -1 for an end outside `Settings::only`.
    int from = -1;
    int to = -1;
    TensorId tensor;
    /// None if it leads to an output of the subgraph.
    OpId reader;
    int slot = -1;
    /// It shows as a row in the cards at its ends.
    bool stub = false;
    /// One of a tensor's edges carries the label.
    bool labelled = false;

    bool operator==(const Link&) const = default;
};

struct Structure {
    std::shared_ptr<const Groups> groups;
    /// What is named beside the graph from afar: the same, or without those, the groups that it could have.
    std::shared_ptr<const Groups> landmarks;
    std::vector<Node> nodes;
    std::vector<Link> links;
    /// For the links that have both ends, which come first.
    std::vector<layout::Edge> edges;
    /// Links, by node.
    layout::Buckets leaving;
    layout::Buckets arriving;
    /// By group: whether it and all around it are open.
    std::vector<bool> open;
    /// By the operator's slot, and by tensor.
    std::vector<int> operatorNodes;
    std::map<TensorId, int> inputNodes;
    std::map<TensorId, int> outputNodes;

    /// The operator's own node or its closed group's; -1 if it is not drawn.
    int nodeOf(OpId id) const {
        return id.valid() && id.slot() < operatorNodes.size() ? operatorNodes[id.slot()] : -1;
    }
    /// The innermost open group around both nodes, or -1.
    int commonGroup(int first, int second) const;
    /// 0 for -1.
    int depthOf(int group) const;
};

/// Takes any model, however broken.
Structure structureOf(const Model& model, const Settings& settings, std::shared_ptr<const Groups> groups);

} // namespace circlet::scene
