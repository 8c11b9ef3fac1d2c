// Pairs the operators and tensors of two models, one subgraph at a time.
//
// Operators of one name and type pair first. From each pair, and from the inputs and outputs, the pairing
// spreads along the edges to neighbours that are alike. Where it stalls it looks past a few unpaired
// operators, which is how it crosses an insertion or a removal. Last, operators that changed their type
// pair by name or by place.
#include "core/analysis/diff.h"

#include <algorithm>
#include <array>
#include <deque>
#include <unordered_set>

namespace circlet {
namespace {

constexpr int farthestLook = 3;

enum class Likeness : std::uint8_t { Weights, Form, Type };

/// Equal for operators that are alike: in type, also in options and shapes, or also in their first weights.
std::string likenessKey(const Model& model, OpId id, Likeness likeness) {
    const Operator& op = model.op(id);
    std::string key = model.typeName(id);
    if (likeness == Likeness::Type) {
        return key;
    }
    if (op.options) {
        for (const schema::Field& field : op.options.table()->fields) {
            key += " " + formatField(field, op.options.value(field));
        }
    }
    for (const auto* tensors : {&op.inputs, &op.outputs}) {
        for (const TensorId tensor : *tensors) {
            key += model.contains(tensor) ? " " + formatShape(model.tensor(tensor).shape) : " -";
            if (const Bytes& data = model.data(tensor); likeness == Likeness::Weights && !data.empty()) {
                key += "#" + std::to_string(data.slice(0, std::min<std::uint64_t>(data.size(), 256)).hash());
            }
        }
    }
    return key;
}

/// Calls `pair` with the ids that have one key, when it is not empty and nobody else on either side has it.
template <class Ids, class Key, class Pair>
void pairUnique(const Model& a, const Ids& inA, const Model& b, const Ids& inB, Key keyOf, Pair pair) {
    using IdType = std::decay_t<decltype(inA[0])>;
    std::unordered_map<std::string, std::array<std::vector<IdType>, 2>> byKey;
    for (const IdType id : inB) {
        byKey[keyOf(b, id)][1].push_back(id);
    }
    std::vector<const std::array<std::vector<IdType>, 2>*> groups;
    for (const IdType id : inA) {
        if (const auto group = byKey.find(keyOf(a, id)); group != byKey.end() && !group->first.empty()) {
            group->second[0].push_back(id);
            groups.push_back(&group->second);
        }
    }
    for (const auto* group : groups) {
        if ((*group)[0].size() == 1 && (*group)[1].size() == 1) {
            pair((*group)[0].front(), (*group)[1].front());
        }
    }
}

struct Side {
    const Model& model;
    int subgraph = 0;
    std::unordered_set<OpId> pairedOperators;

    bool isFree(OpId id) const { return id.valid() && !pairedOperators.contains(id); }

    std::vector<OpId> freeOperators() const {
        std::vector<OpId> free;
        std::ranges::copy_if(model.operators(subgraph), std::back_inserter(free),
                             [&](OpId id) { return isFree(id); });
        return free;
    }

    /// The unpaired readers or producers of a tensor, and theirs up to `distance` further on. The nearer
    /// come first, and otherwise they are in file order.
    std::vector<OpId> freeNeighbours(TensorId start, bool downstream, int distance) const {
        std::vector<OpId> found;
        std::unordered_set<OpId> seen;
        std::vector<TensorId> front{start};
        for (int step = 0; step <= distance; ++step) {
            const std::ptrdiff_t nearer = std::ssize(found);
            const auto visit = [&](OpId id) {
                if (isFree(id) && seen.insert(id).second) {
                    found.push_back(id);
                }
            };
            for (const TensorId tensor : std::exchange(front, {})) {
                std::ranges::for_each(downstream ? model.consumers(tensor) : std::span<const Use>(), visit,
                                      &Use::op);
                visit(downstream ? OpId() : model.producer(tensor));
            }
            std::sort(found.begin() + nearer, found.end(),
                      [&](OpId x, OpId y) { return model.indexOf(x) < model.indexOf(y); });
            for (const OpId id : std::span(found).subspan(static_cast<std::size_t>(nearer))) {
                std::ranges::copy(downstream ? model.op(id).outputs : model.op(id).inputs,
                                  std::back_inserter(front));
            }
        }
        return found;
    }
};

class SubgraphMatcher {
public:
    SubgraphMatcher(const Model& a, int inA, const Model& b, int inB, ModelMatch& match)
        : a_{a, inA}, b_{b, inB}, match_(match) {}

    void run() {
        const auto tensorName = [](const Model& model, TensorId id) { return model.tensor(id).name; };
        pairUnique(a_.model, a_.model.tensors(a_.subgraph), b_.model, b_.model.tensors(b_.subgraph),
                   tensorName, [this](TensorId x, TensorId y) { pairTensors(x, y); });
        pairFreeBy([](const Model& model, OpId id) {
            return model.name(id).empty() ? std::string()
                                          : model.typeName(id) + " " + std::string(model.name(id));
        });
        addEnds();
        spreadFully();
        pairFreeBy([](const Model& model, OpId id) { return likenessKey(model, id, Likeness::Weights); });
        spreadFully();
        pairFreeBy([](const Model& model, OpId id) { return std::string(model.name(id)); });
        pairReplaced();
        pairOperands();
    }

private:
    /// Two tensors that stand in the same place, and the direction in which to look from them.
    struct Edge {
        TensorId inA;
        TensorId inB;
        bool downstream = true;
    };

    /// One side has no operator left to pair.
    bool isComplete() const {
        return a_.pairedOperators.size() ==
               std::min(a_.model.operators(a_.subgraph).size(), b_.model.operators(b_.subgraph).size());
    }

    void pairTensors(TensorId x, TensorId y) {
        if (a_.model.contains(x) && b_.model.contains(y) && !match_.tensors.contains(x) &&
            pairedTensors_.insert(y).second) {
            match_.tensors.emplace(x, y);
        }
    }

    void addEdges(const std::vector<TensorId>& inA, const std::vector<TensorId>& inB, bool downstream) {
        for (std::size_t slot = 0; slot < std::min(inA.size(), inB.size()); ++slot) {
            edges_.push_back({inA[slot], inB[slot], downstream});
        }
    }

    void pairOperators(OpId x, OpId y) {
        a_.pairedOperators.insert(x);
        b_.pairedOperators.insert(y);
        match_.operators.emplace(x, y);
        addEdges(a_.model.op(x).outputs, b_.model.op(y).outputs, true);
        addEdges(a_.model.op(x).inputs, b_.model.op(y).inputs, false);
    }

    template <class Key>
    void pairFreeBy(Key keyOf) {
        pairUnique(a_.model, a_.freeOperators(), b_.model, b_.freeOperators(), keyOf,
                   [this](OpId x, OpId y) { pairOperators(x, y); });
    }

    void addEnds() {
        const Subgraph& inA = a_.model.subgraph(a_.subgraph);
        const Subgraph& inB = b_.model.subgraph(b_.subgraph);
        for (std::size_t index = 0; index < inA.inputs.size(); ++index) {
            pairTensors(inA.inputs[index], index < inB.inputs.size() ? inB.inputs[index] : TensorId());
            edges_.push_back({inA.inputs[index], match_.counterpart(inA.inputs[index])});
        }
        addEdges(inA.outputs, inB.outputs, false);
    }

    void pairAlike(const Edge& edge, int distance, Likeness likeness) {
        const std::vector<OpId> inA = a_.freeNeighbours(edge.inA, edge.downstream, distance);
        if (inA.empty()) {
            return;
        }
        std::unordered_map<std::string, std::deque<OpId>> candidates;
        for (const OpId id : b_.freeNeighbours(edge.inB, edge.downstream, distance)) {
            candidates[likenessKey(b_.model, id, likeness)].push_back(id);
        }
        for (const OpId id : candidates.empty() ? std::vector<OpId>() : inA) {
            if (std::deque<OpId>& alike = candidates[likenessKey(a_.model, id, likeness)]; !alike.empty()) {
                pairOperators(id, alike.front());
                alike.pop_front();
            }
        }
    }

    /// Tries every edge in one way at a time, the surest first; each new pair starts again with that one.
    void spreadFully() {
        std::vector<std::pair<int, Likeness>> ways;
        for (const Likeness likeness : {Likeness::Weights, Likeness::Form, Likeness::Type}) {
            for (const int distance : {0, 1, farthestLook}) {
                ways.emplace_back(distance, likeness);
            }
        }
        tried_.resize(ways.size());
        for (std::size_t way = 0; way < ways.size() && !isComplete();) {
            if (tried_[way] == edges_.size()) {
                ++way;
                continue;
            }
            pairAlike(Edge(edges_[tried_[way]++]), ways[way].first, ways[way].second);
            way = 0;
        }
    }

    /// The only unpaired operator on each side between the same two edges.
    void pairReplaced() {
        std::unordered_map<OpId, OpId> afterSameEdge;
        const std::vector<Edge> edges = edges_;
        for (const bool downstream : {true, false}) {
            for (const Edge& edge : edges) {
                if (edge.downstream != downstream || isComplete()) {
                    continue;
                }
                const std::vector<OpId> inA = a_.freeNeighbours(edge.inA, downstream, 0);
                const std::vector<OpId> inB = b_.freeNeighbours(edge.inB, downstream, 0);
                if (inA.size() != 1 || inB.size() != 1) {
                    continue;
                }
                if (downstream) {
                    afterSameEdge[inA.front()] = inB.front();
                } else if (afterSameEdge[inA.front()] == inB.front()) {
                    pairOperators(inA.front(), inB.front());
                }
            }
        }
    }

    /// Tensors that did not pair by name follow their operators.
    void pairOperands() {
        for (const Edge& edge : edges_) {
            if (edge.downstream || (a_.model.isConstant(edge.inA) && b_.model.isConstant(edge.inB)) ||
                (isVariable(a_.model, edge.inA) && isVariable(b_.model, edge.inB))) {
                pairTensors(edge.inA, edge.inB);
            }
        }
    }

    static bool isVariable(const Model& model, TensorId id) {
        return model.contains(id) && model.tensor(id).isVariable;
    }

    Side a_;
    Side b_;
    ModelMatch& match_;
    std::unordered_set<TensorId> pairedTensors_;
    std::vector<Edge> edges_;
    /// For each way of spreading, how many of the edges it has been tried on.
    std::vector<std::size_t> tried_;
};

} // namespace

OpId ModelMatch::counterpart(OpId inA) const {
    const auto found = operators.find(inA);
    return found == operators.end() ? OpId() : found->second;
}

TensorId ModelMatch::counterpart(TensorId inA) const {
    const auto found = tensors.find(inA);
    return found == tensors.end() ? TensorId() : found->second;
}

ModelMatch matchSubgraphs(const Model& a, int inA, const Model& b, int inB) {
    ModelMatch match;
    SubgraphMatcher(a, inA, b, inB, match).run();
    return match;
}

ModelMatch matchModels(const Model& a, const Model& b) {
    ModelMatch match;
    for (int subgraph = 0; subgraph < std::min(a.subgraphCount(), b.subgraphCount()); ++subgraph) {
        SubgraphMatcher(a, subgraph, b, subgraph, match).run();
    }
    return match;
}

} // namespace circlet
