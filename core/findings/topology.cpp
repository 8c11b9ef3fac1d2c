#include "core/findings/topology.h"

#include "core/ops/effects.h"

#include <bit>

namespace circlet::verifier {
namespace {

/// As ONE's importer walks the graph: back from the outputs, through the first producer of each tensor.
void markWhatFeedsOutputs(const Model& model, int subgraph, std::vector<Life>& life) {
    std::vector<TensorId> pending = model.subgraph(subgraph).outputs;
    while (!pending.empty()) {
        const TensorId id = pending.back();
        pending.pop_back();
        const OpId producer = model.producer(id);
        if (producer.valid() && !model.isInput(id) && life[producer.slot()] != Life::FeedsOutput) {
            life[producer.slot()] = Life::FeedsOutput;
            std::ranges::copy(model.op(producer).inputs, std::back_inserter(pending));
        }
    }
}

bool readsAhead(const Model& model, OpId id, const Operator& op) {
    return std::ranges::any_of(op.inputs, [&](TensorId input) {
        const OpId producer = model.producer(input);
        return producer.valid() && !model.precedes(producer, id);
    });
}

using Edges = std::vector<std::vector<std::size_t>>;

/// Strikes out every node that no edge from a remaining node enters.
void peel(const Edges& edges, std::vector<bool>& remains) {
    std::vector<std::size_t> entering(edges.size());
    for (std::size_t node = 0; node < edges.size(); ++node) {
        for (const std::size_t next : edges[node]) {
            entering[next] += remains[node] ? 1 : 0;
        }
    }
    std::vector<std::size_t> free;
    for (std::size_t node = 0; node < edges.size(); ++node) {
        if (remains[node] && entering[node] == 0) {
            free.push_back(node);
        }
    }
    while (!free.empty()) {
        const std::size_t node = free.back();
        free.pop_back();
        remains[node] = false;
        for (const std::size_t next : edges[node]) {
            if (--entering[next] == 0 && remains[next]) {
                free.push_back(next);
            }
        }
    }
}

void findTangles(const Model& model, int subgraph, std::set<OpId>& tangled) {
    const IdList<OpId> operators = model.operators(subgraph);
    Edges forward(operators.size());
    Edges backward(operators.size());
    for (std::size_t reader = 0; reader < operators.size(); ++reader) {
        for (const TensorId input : model.op(operators[reader]).inputs) {
            if (const OpId producer = model.producer(input); producer.valid() && !model.isInput(input)) {
                const auto writer = static_cast<std::size_t>(model.indexOf(producer));
                forward[writer].push_back(reader);
                backward[reader].push_back(writer);
            }
        }
    }
    std::vector<bool> remains(operators.size(), true);
    peel(forward, remains);
    peel(backward, remains);
    for (std::size_t index = 0; index < operators.size(); ++index) {
        if (remains[index]) {
            tangled.insert(operators[index]);
        }
    }
}

/// Depth first from subgraph 0, so that the blame falls on the call that goes back.
void findRecursion(const Model& model, Topology& topology) {
    const auto count = static_cast<std::size_t>(model.subgraphCount());
    std::vector<std::vector<std::pair<OpId, std::int64_t>>> calls(count);
    for (const OpId id : topology.callers) {
        for (const std::int64_t callee : calledSubgraphs(model.op(id))) {
            if (model.hasSubgraph(callee)) {
                calls[static_cast<std::size_t>(model.subgraphOf(id))].emplace_back(id, callee);
            }
        }
    }
    enum class Visit : std::uint8_t { Waiting, Running, Done };
    std::vector<Visit> visits(count, Visit::Waiting);
    std::vector<std::size_t> stack;
    for (std::size_t entry = 0; entry < count; ++entry) {
        stack.assign(1, entry);
        while (!stack.empty()) {
            const std::size_t running = stack.back();
            visits[running] = calls[running].empty() ? Visit::Done : Visit::Running;
            if (visits[running] == Visit::Done) {
                stack.pop_back();
                continue;
            }
            const auto call = calls[running].back();
            calls[running].pop_back();
            const auto callee = static_cast<std::size_t>(call.second);
            if (visits[callee] == Visit::Running) {
                topology.recursiveCalls.insert(call);
            } else if (visits[callee] == Visit::Waiting) {
                stack.push_back(callee);
            }
        }
    }
}

/// An open-addressed set of tensors by name: std::unordered_map takes four times as long on a large model.
class NameTable {
public:
    NameTable(const Model& model, std::size_t count) : model_(model), cells_(std::bit_ceil(2 * count + 1)) {}

    /// The tensor that entered this name first.
    TensorId enter(TensorId id) {
        const std::string& name = model_.tensor(id).name;
        if (name.empty()) {
            return id;
        }
        const std::size_t hash = std::hash<std::string>()(name);
        for (std::size_t at = hash;; ++at) {
            Cell& cell = cells_[at & (cells_.size() - 1)];
            if (!cell.id.valid()) {
                cell = {hash, id};
                return id;
            }
            if (cell.hash == hash && model_.tensor(cell.id).name == name) {
                return cell.id;
            }
        }
    }

private:
    struct Cell {
        std::size_t hash = 0;
        TensorId id;
    };

    const Model& model_;
    std::vector<Cell> cells_;
};

} // namespace

Topology topologyOf(const Model& model) {
    Topology topology;
    for (const bool mustRun : operatorsThatMustRun(model)) {
        topology.life.push_back(mustRun ? Life::Kept : Life::Dead);
    }
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        markWhatFeedsOutputs(model, subgraph, topology.life);
        bool inOrder = true;
        for (const OpId id : model.operators(subgraph)) {
            const Operator& op = model.op(id);
            inOrder = inOrder && !readsAhead(model, id, op);
            if (!calledSubgraphs(op).empty()) {
                topology.callers.push_back(id);
            }
        }
        if (!inOrder) {
            findTangles(model, subgraph, topology.tangled);
        }
    }
    findRecursion(model, topology);
    return topology;
}

Namesakes namesakesIn(const Model& model) {
    Namesakes namesakes;
    for (int index = 0; index < model.subgraphCount(); ++index) {
        const IdList<TensorId> tensors = model.tensors(index);
        NameTable table(model, tensors.size());
        for (const auto* ends : {&model.subgraph(index).inputs, &model.subgraph(index).outputs}) {
            for (const TensorId id : *ends) {
                if (model.contains(id) && model.subgraphOf(id) == index) {
                    table.enter(id);
                }
            }
        }
        for (const TensorId id : tensors) {
            if (const TensorId owner = table.enter(id); owner != id) {
                namesakes.emplace(id, owner);
            }
        }
    }
    return namesakes;
}

} // namespace circlet::verifier
