#include "core/scene/structure.h"

#include <algorithm>

namespace circlet::scene {
namespace {

/// From so many on, the inputs or outputs of one closed group share a node.
constexpr std::size_t fewestMerged = 4;
/// Of a tensor in a broken model: edges from all of them to all readers could be millions.
constexpr std::size_t mostProducers = 8;

class StructureMaker {
public:
    StructureMaker(const Model& model, const Settings& settings, Structure& structure)
        : model_(model), settings_(settings), structure_(structure), groups_(*structure.groups),
          ops_(model.operators(settings.subgraph)), bundleOfTensor_(model.tensorSlots(), -1) {}

    void make() {
        for (const Group& group : groups_.all) {
            structure_.open.push_back(settings_.openGroups.contains(group.key) &&
                                      (group.parent < 0 || structure_.open[group.parent]));
        }
        if (groups_.all.empty() && !isFiltered()) {
            reserveForWholeGraph();
        }
        addOperators();
        const Subgraph& subgraph = model_.subgraph(settings_.subgraph);
        addTerminals(Node::Kind::Input, subgraph.inputs, structure_.inputNodes);
        addTerminals(Node::Kind::Output, subgraph.outputs, structure_.outputNodes);
        for (const OpId id : ops_) {
            addLinksOf(id);
        }
        for (const auto& [tensor, node] : structure_.outputNodes) {
            addLinksTo({.to = node, .tensor = tensor});
        }
        chooseStubsAndLabels();
        structure_.links.insert(structure_.links.end(), outerLinks_.begin(), outerLinks_.end());
    }

private:
    bool isFiltered() const { return !settings_.only.empty(); }
    bool isClosedGroup(int node) const {
        return node >= 0 && structure_.nodes[node].kind == Node::Kind::Group;
    }

    void reserveForWholeGraph() {
        const Subgraph& subgraph = model_.subgraph(settings_.subgraph);
        structure_.nodes.reserve(ops_.size() + subgraph.inputs.size() + subgraph.outputs.size());
        // Few graphs have more, and pages that stay unused cost nothing.
        structure_.links.reserve(2 * ops_.size());
        structure_.edges.reserve(2 * ops_.size());
    }

    void addOperators() {
        structure_.operatorNodes.assign(model_.operatorSlots(), -1);
        for (int place = 0; place < countOf(ops_);) {
            const int index = groups_.order[place];
            Node node{.op = ops_[index], .parent = groups_.innermost[index]};
            while (node.parent >= 0 && !structure_.open[node.parent]) {
                node.kind = Node::Kind::Group;
                node.group = std::exchange(node.parent, groups_.all[node.parent].parent);
            }
            if (isFiltered() && !std::ranges::binary_search(settings_.only, node.op)) {
                ++place;
                continue;
            }
            for (const int end = node.group < 0 ? place + 1 : groups_.all[node.group].end; place < end;
                 ++place) {
                structure_.operatorNodes[ops_[groups_.order[place]].slot()] = countOf(structure_.nodes);
            }
            structure_.nodes.push_back(std::move(node));
        }
    }

    /// The nodes that read an input, or make an output.
    std::set<int> partnersOf(Node::Kind kind, TensorId tensor) const {
        std::set<int> partners;
        if (kind == Node::Kind::Input) {
            for (const Use& use : model_.consumers(tensor)) {
                partners.insert(structure_.nodeOf(use.op));
            }
        } else {
            partners.insert(structure_.nodeOf(model_.producer(tensor)));
        }
        partners.erase(-1);
        return partners;
    }

    void addTerminals(Node::Kind kind, const std::vector<TensorId>& tensors, std::map<TensorId, int>& nodes) {
        std::map<int, std::vector<TensorId>> ofGroup;
        std::vector<std::pair<TensorId, int>> shown;
        for (const TensorId tensor : tensors) {
            const std::set<int> partners = partnersOf(kind, tensor);
            const int group =
                partners.size() == 1 && isClosedGroup(*partners.begin()) ? *partners.begin() : -1;
            if (!isFiltered() || !partners.empty()) {
                shown.emplace_back(tensor, group);
                ofGroup[group].push_back(tensor);
            }
        }
        for (const auto& [tensor, group] : shown) {
            if (nodes.contains(tensor)) {
                continue;
            }
            const bool merged = group >= 0 && ofGroup[group].size() >= fewestMerged;
            Node node{.kind = kind, .tensors = merged ? ofGroup[group] : std::vector{tensor}};
            for (const TensorId member : node.tensors) {
                nodes[member] = countOf(structure_.nodes);
            }
            structure_.nodes.push_back(std::move(node));
        }
    }

    void addLinksOf(OpId id) {
        const Operator& op = model_.op(id);
        const int node = structure_.nodeOf(id);
        for (int slot = 0; slot < countOf(op.inputs); ++slot) {
            addLinksTo({.to = node, .tensor = op.inputs[slot], .reader = id, .slot = slot});
        }
    }

    /// Completes the link with each source of its tensor.
    void addLinksTo(Link link) {
        if (model_.isInput(link.tensor) && structure_.inputNodes.contains(link.tensor)) {
            link.from = structure_.inputNodes.at(link.tensor);
            add(link);
        }
        const std::span<const OpId> producers = model_.producers(link.tensor);
        for (const OpId producer : producers.first(std::min(producers.size(), mostProducers))) {
            link.from = structure_.nodeOf(producer);
            add(link);
        }
    }

    void add(Link link) {
        if (link.from < 0 || link.to < 0) {
            link.stub = true;
            if (link.from != link.to) {
                outerLinks_.push_back(link);
            }
        } else if (!isHidden(link)) {
            structure_.links.push_back(link);
            structure_.edges.push_back({.from = link.from, .to = link.to, .bundle = bundleOf(link)});
        }
    }

    bool isMerged(const Link& link) const {
        return structure_.nodes[link.from].tensors.size() > 1 || structure_.nodes[link.to].tensors.size() > 1;
    }

    /// Inside a closed group, or like an earlier link to one.
    bool isHidden(const Link& link) {
        if (!isClosedGroup(link.to) && !isMerged(link)) {
            return false;
        }
        return link.from == link.to ||
               !folded_.emplace(link.from, link.to, isMerged(link) ? TensorId() : link.tensor).second;
    }

    int bundleOf(const Link& link) {
        int& first = bundleOfTensor_[link.tensor.slot()];
        int& bundle = first < 0 || bundleSources_[first] == link.from
                          ? first
                          : bundlesOfOtherProducers_.try_emplace({link.tensor, link.from}, -1).first->second;
        if (bundle < 0) {
            bundle = countOf(bundleSources_);
            bundleSources_.push_back(link.from);
        }
        return bundle;
    }

    void chooseStubsAndLabels() {
        layout::Graph graph{std::vector<layout::Box>(structure_.nodes.size()), std::move(structure_.edges)};
        layout::chooseStubs(graph);
        structure_.edges = std::move(graph.edges);
        std::vector<bool> labelled(bundleSources_.size());
        for (int i = 0; i < countOf(structure_.edges); ++i) {
            const layout::Edge& edge = structure_.edges[i];
            Link& link = structure_.links[i];
            link.stub = !edge.drawn;
            link.labelled = edge.drawn && !labelled[edge.bundle] && !isMerged(link);
            labelled[edge.bundle] = labelled[edge.bundle] || link.labelled;
        }
    }

    const Model& model_;
    const Settings& settings_;
    Structure& structure_;
    const Groups& groups_;
    IdList<OpId> ops_;
    std::vector<int> bundleOfTensor_;
    std::map<std::pair<TensorId, int>, int> bundlesOfOtherProducers_;
    std::vector<int> bundleSources_;
    std::set<std::tuple<int, int, TensorId>> folded_;
    std::vector<Link> outerLinks_;
};

} // namespace

int Structure::commonGroup(int first, int second) const {
    int a = nodes[first].parent;
    int b = nodes[second].parent;
    while (a != b) {
        int& later = a > b ? a : b;
        later = groups->all[later].parent;
    }
    return a;
}

int Structure::depthOf(int group) const {
    int depth = 0;
    for (; group >= 0; group = groups->all[group].parent) {
        ++depth;
    }
    return depth;
}

Structure structureOf(const Model& model, const Settings& settings, std::shared_ptr<const Groups> groups) {
    Structure structure{.groups = std::move(groups)};
    if (model.hasSubgraph(settings.subgraph)) {
        StructureMaker(model, settings, structure).make();
    }
    const std::vector<Link>& links = structure.links;
    structure.leaving = {countOf(structure.nodes), countOf(links), [&](int i) { return links[i].from; }};
    structure.arriving = {countOf(structure.nodes), countOf(links), [&](int i) { return links[i].to; }};
    return structure;
}

} // namespace circlet::scene
