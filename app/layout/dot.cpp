#include "app/layout/dot.h"

#include "core/base/error.h"

#include <graphviz/gvc.h>

#include <algorithm>
#include <cmath>
#include <string>

namespace circlet::layout {
namespace {

constexpr double pointsPerInch = 72;
/// All outweigh the edges that only keep ports in order.
constexpr int mainPathWeight = 18;
constexpr int otherWeight = 6;
constexpr int leafWeight = 2;
/// Graphviz's `ND_node_type` of a node that stands for an edge passing a rank.
constexpr int virtualNode = 1;

/// Graphviz takes strings that are not const.
void setAttribute(void* object, std::string name, std::string value) {
    std::string unset;
    agsafeset(object, name.data(), value.data(), unset.data());
}

std::string inches(int points) {
    return std::to_string(points / pointsPerInch);
}

GVC_t* context() {
    static GVC_t* const shared = gvContext();
    return shared;
}

/// Where dot lets an edge pass the ranks between its ends.
std::vector<Agnode_t*> waypointsOf(Agedge_t* edge) {
    std::vector<Agnode_t*> nodes;
    for (Agedge_t* part = ED_to_virt(edge); part != nullptr && ND_node_type(aghead(part)) == virtualNode;
         part = ND_out(aghead(part)).list[0]) {
        nodes.push_back(aghead(part));
    }
    return nodes;
}

/// A short link pulls harder, so that the main path is straight and a shortcut goes round it. Where three
/// or more part or meet, none is the main one, and their box comes to lie in the middle. Leaves, such as
/// the inputs and outputs of a layer's cache, count for nothing.
std::vector<int> weightsOf(const Task& task) {
    std::vector<int> degrees(task.nodeCount());
    for (const auto& [from, to] : task.links) {
        ++degrees[from];
        ++degrees[to];
    }
    const auto isLeaf = [&](int node) { return task.isBox(node) && degrees[node] == 1; };
    std::vector<int> leaving(task.nodeCount());
    std::vector<int> arriving(task.nodeCount());
    for (const auto& [from, to] : task.links) {
        leaving[from] += isLeaf(to) ? 0 : 1;
        arriving[to] += isLeaf(from) ? 0 : 1;
    }
    const std::vector<int> ranks = task.nodeRanks();
    std::vector<int> weights;
    for (const auto& [from, to] : task.links) {
        const bool isMain = ranks[to] - ranks[from] == 1 && leaving[from] <= 2 && arriving[to] <= 2;
        weights.push_back(isLeaf(from) || isLeaf(to) ? leafWeight : isMain ? mainPathWeight : otherWeight);
    }
    return weights;
}

class DotGraph {
public:
    explicit DotGraph(const Task& task) : task_(task), graph_(agopen(nullptr, Agdirected, nullptr)) {
        setAttribute(graph_, "nodesep", inches(boxGap));
        setAttribute(graph_, "splines", "none");
        setNodeDefault("shape", "box");
        setNodeDefault("label", "");
        setNodeDefault("fixedsize", "true");
        for (int node = 0; node < task.nodeCount(); ++node) {
            nodes_.push_back(addNode(std::max(2, task.widthOf(node))));
        }
        for (const int node : task.orderedNodes) {
            setAttribute(nodes_[node], "ordering", "in");
        }
        for (const int weight : weightsOf(task)) {
            const Task::Link& link = task.links[edges_.size()];
            edges_.push_back(addEdge(nodes_[link.from], nodes_[link.to], weight));
        }
        putOnRank("source", 0, task.inPorts);
        putOnRank("sink", task.firstOutPort(), task.nodeCount());
        for (std::size_t i = 1; i < task.portOrder.size(); ++i) {
            addEdge(nodes_[task.portOrder[i - 1]], nodes_[task.portOrder[i]], 1);
        }
        gauge_ = addEdge(addNode(2), addNode(2), mainPathWeight);
        setAttribute(gauge_, "minlen", "2");
    }

    ~DotGraph() {
        gvFreeLayout(context(), graph_);
        agclose(graph_);
    }
    DotGraph(const DotGraph&) = delete;
    DotGraph& operator=(const DotGraph&) = delete;

    Placement place() {
        if (gvLayout(context(), graph_, "dot") != 0) {
            fail("Graphviz has no dot layout");
        }
        Placement placement;
        const std::vector<int> rowOfRank = numberRows(placement.rowCount);
        for (int node = 0; node < task_.nodeCount(); ++node) {
            const int portRow = node < task_.inPorts ? -1 : placement.rowCount;
            placement.rows.push_back(task_.isBox(node) ? rowOfRank[ND_rank(nodes_[node])] : portRow);
            placement.xs.push_back(static_cast<int>(std::lround(ND_coord(nodes_[node]).x)));
        }
        // dot moves the finished drawing to the origin, but not its waypoints. The gauge, a lone and so a
        // straight edge, shows by how much.
        const double moved = ND_coord(agtail(gauge_)).x - ND_coord(waypointsOf(gauge_).at(0)).x;
        for (Agedge_t* edge : edges_) {
            std::vector<int>& lane = placement.lanes.emplace_back();
            for (Agnode_t* waypoint : waypointsOf(edge)) {
                if (rowOfRank[ND_rank(waypoint)] >= 0) {
                    lane.push_back(static_cast<int>(std::lround(ND_coord(waypoint).x + moved)));
                }
            }
        }
        return placement;
    }

private:
    void setNodeDefault(std::string name, std::string value) {
        agattr(graph_, AGNODE, name.data(), value.data());
    }

    Agnode_t* addNode(int width) {
        Agnode_t* node = agnode(graph_, nullptr, 1);
        setAttribute(node, "width", inches(width));
        return node;
    }

    Agedge_t* addEdge(Agnode_t* from, Agnode_t* to, int weight) {
        Agedge_t* edge = agedge(graph_, from, to, nullptr, 1);
        setAttribute(edge, "weight", std::to_string(weight));
        return edge;
    }

    void putOnRank(std::string rank, int first, int end) {
        if (first == end) {
            return;
        }
        Agraph_t* ports = agsubg(graph_, rank.data(), 1);
        setAttribute(ports, "rank", rank);
        for (int node = first; node < end; ++node) {
            agsubnode(ports, nodes_[node], 1);
        }
    }

    /// Only the ranks that hold a box become rows; the others get -1.
    std::vector<int> numberRows(int& rowCount) const {
        std::vector<int> rows(GD_maxrank(graph_) + 1, -1);
        for (int node = task_.inPorts; node < task_.firstOutPort(); ++node) {
            rows.at(ND_rank(nodes_[node])) = 0;
        }
        for (int& row : rows) {
            row = row == 0 ? rowCount++ : -1;
        }
        return rows;
    }

    const Task& task_;
    Agraph_t* graph_;
    std::vector<Agnode_t*> nodes_;
    std::vector<Agedge_t*> edges_;
    Agedge_t* gauge_ = nullptr;
};

} // namespace

Placement placeWithDot(const Task& task) {
    return DotGraph(task).place();
}

void loadDot() {
    Agraph_t* graph = agopen(nullptr, Agdirected, nullptr);
    gvLayout(context(), graph, "dot");
    gvFreeLayout(context(), graph);
    agclose(graph);
}

} // namespace circlet::layout
