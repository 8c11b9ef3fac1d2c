// Three orders compete with the stored one: the same with weights decoded just in time, a depth-first walk
// from the results, and a beam search over the sets of operators that have run.
#include "core/memory/reorder.h"

#include "core/memory/timeline.h"
#include "core/ops/effects.h"

#include <algorithm>
#include <random>

namespace circlet {
namespace {

using namespace memory;
using Indices = std::vector<std::size_t>;

/// One subgraph, with operators and activations by their indices.
struct Graph {
    struct Value {
        std::int64_t bytes = 0;
        Indices readers;
        bool isOutput = false;
    };
    struct Step {
        Indices reads;
        Indices writes;
        Indices predecessors;
        Indices successors;
        /// It computes from constants alone, and so is best left until its result is needed.
        bool isLazy = false;
    };

    std::vector<Value> values;
    std::vector<Step> steps;
};

void dropRepeats(Indices& list) {
    std::unordered_set<std::size_t> seen;
    std::erase_if(list, [&](std::size_t index) { return !seen.insert(index).second; });
}

bool keepsItsTurn(const Model& model, OpId id) {
    const auto holdsState = [&](TensorId input) {
        const Tensor* tensor = model.findTensor(input);
        return tensor != nullptr && (tensor->isVariable || tensor->type == TensorType::RESOURCE);
    };
    return !isPureFunction(model, id) || std::ranges::any_of(model.op(id).inputs, holdsState);
}

Graph graphOf(const Model& model, int subgraph) {
    Graph graph;
    for (const TensorId id : model.tensors(subgraph)) {
        graph.values.push_back(
            {isActivation(model, id) ? roomOf(model.tensor(id)) : 0, {}, model.isOutput(id)});
    }
    const auto indicesOf = [&](const std::vector<TensorId>& ids) {
        Indices indices;
        for (const TensorId id : ids) {
            if (isActivation(model, id)) {
                indices.push_back(static_cast<std::size_t>(model.indexOf(id)));
            }
        }
        dropRepeats(indices);
        return indices;
    };
    std::optional<std::size_t> lastInTurn;
    for (const OpId id : model.operators(subgraph)) {
        const Operator& op = model.op(id);
        const std::size_t index = graph.steps.size();
        Graph::Step step{indicesOf(op.inputs), indicesOf(op.outputs), {}, {}, !keepsItsTurn(model, id)};
        if (const auto previous = step.isLazy ? std::nullopt : std::exchange(lastInTurn, index)) {
            step.predecessors.push_back(*previous);
        }
        for (const TensorId input : op.inputs) {
            if (const auto producer = static_cast<std::size_t>(model.indexOf(model.producer(input)));
                producer < index) {
                step.predecessors.push_back(producer);
                step.isLazy = step.isLazy && graph.steps[producer].isLazy;
            } else if (isActivation(model, input)) {
                step.isLazy = false;
            }
        }
        dropRepeats(step.predecessors);
        for (const std::size_t predecessor : step.predecessors) {
            graph.steps[predecessor].successors.push_back(index);
        }
        for (const std::size_t value : step.reads) {
            graph.values[value].readers.push_back(index);
        }
        graph.steps.push_back(std::move(step));
    }
    return graph;
}

/// All the steps: the wanted ones in turn and then the others, each after whatever it still waits for.
Indices completed(const Graph& graph, Indices wanted) {
    for (std::size_t index = 0; index < graph.steps.size(); ++index) {
        wanted.push_back(index);
    }
    Indices order;
    std::vector<bool> isSeen(graph.steps.size());
    std::vector<std::pair<std::size_t, bool>> stack;
    std::for_each(wanted.rbegin(), wanted.rend(),
                  [&](std::size_t index) { stack.emplace_back(index, false); });
    while (!stack.empty()) {
        const auto [index, isReady] = stack.back();
        stack.pop_back();
        if (isReady) {
            order.push_back(index);
        } else if (!isSeen[index]) {
            isSeen[index] = true;
            stack.emplace_back(index, true);
            Indices waited = graph.steps[index].predecessors;
            std::ranges::stable_partition(waited,
                                          [&](std::size_t other) { return !graph.steps[other].isLazy; });
            std::for_each(waited.rbegin(), waited.rend(),
                          [&](std::size_t other) { stack.emplace_back(other, false); });
        }
    }
    return order;
}

std::int64_t peakOf(const Graph& graph, const Indices& order) {
    std::vector<Claim> claims(graph.values.size());
    for (std::size_t moment = 1; moment <= order.size(); ++moment) {
        const Graph::Step& step = graph.steps[order[moment - 1]];
        for (const std::size_t value : step.writes) {
            claims[value] = {graph.values[value].bytes, moment, moment};
        }
        for (const std::size_t value : step.reads) {
            claims[value] = {graph.values[value].bytes, claims[value].first, moment};
        }
    }
    for (std::size_t value = 0; value < claims.size(); ++value) {
        claims[value].last = graph.values[value].isOutput ? order.size() : claims[value].last;
    }
    return std::ranges::max(liveBytes(claims));
}

/// Keeps the best few sets of steps of each length. It passes over lazy steps and their results.
class BeamSearch {
public:
    explicit BeamSearch(Graph graph) : graph_(std::move(graph)) {
        std::mt19937_64 random; // Not seeded: an order must be repeatable.
        for (const Graph::Step& step : graph_.steps) {
            keys_.push_back(random());
            for (const std::size_t value : step.writes) {
                graph_.values[value].bytes = step.isLazy ? 0 : graph_.values[value].bytes;
            }
        }
    }

    Indices run(std::size_t width, const Progress& progress) {
        std::vector<State> beam{start()};
        while (!beam.front().ready.empty()) {
            progress.checkCancelled();
            std::vector<State> next;
            std::unordered_set<std::uint64_t> seen;
            for (const Move& move : movesFrom(beam)) {
                if (next.size() < width && seen.insert(beam[move.state].key ^ keys_[move.step]).second) {
                    next.push_back(after(beam[move.state], move));
                }
            }
            beam = std::move(next);
        }
        Indices order;
        for (std::size_t link = beam.front().link; link != 0; link = trail_[link].first) {
            order.push_back(trail_[link].second);
        }
        std::ranges::reverse(order);
        return order;
    }

private:
    struct State {
        std::vector<bool> isDone;
        /// Sorted.
        Indices ready;
        /// Of the set of steps that are done.
        std::uint64_t key = 0;
        /// Both count from what is alive at the start.
        std::int64_t peak = 0;
        std::int64_t live = 0;
        std::size_t link = 0;
    };
    struct Move {
        std::int64_t peak;
        std::int64_t live;
        std::size_t step;
        std::size_t state;

        auto operator<=>(const Move&) const = default;
    };

    bool isReady(const State& state, std::size_t step) const {
        const Indices& waited = graph_.steps[step].predecessors;
        return !state.isDone[step] && std::all_of(waited.rbegin(), waited.rend(),
                                                  [&](std::size_t other) { return state.isDone[other]; });
    }

    State start() const {
        State state;
        for (const Graph::Step& step : graph_.steps) {
            state.isDone.push_back(step.isLazy);
        }
        for (std::size_t step = 0; step < graph_.steps.size(); ++step) {
            if (isReady(state, step)) {
                state.ready.push_back(step);
            }
        }
        return state;
    }

    std::int64_t freedBy(const State& state, std::size_t step, const Indices& values) const {
        std::int64_t freed = 0;
        for (const std::size_t index : values) {
            const Graph::Value& value = graph_.values[index];
            const auto isDone = [&](std::size_t reader) { return reader == step || state.isDone[reader]; };
            freed += !value.isOutput && std::all_of(value.readers.rbegin(), value.readers.rend(), isDone)
                         ? value.bytes
                         : 0;
        }
        return freed;
    }

    /// The best first.
    std::vector<Move> movesFrom(const std::vector<State>& beam) const {
        constexpr std::size_t mostChoices = 16;
        std::vector<Move> moves;
        for (std::size_t index = 0; index < beam.size(); ++index) {
            const State& state = beam[index];
            for (const std::size_t ready :
                 std::span(state.ready).first(std::min(state.ready.size(), mostChoices))) {
                const Graph::Step& step = graph_.steps[ready];
                std::int64_t during = state.live;
                for (const std::size_t value : step.writes) {
                    during += graph_.values[value].bytes;
                }
                moves.push_back(
                    {std::max(state.peak, during),
                     during - freedBy(state, ready, step.reads) - freedBy(state, ready, step.writes), ready,
                     index});
            }
        }
        std::ranges::sort(moves);
        return moves;
    }

    State after(State state, const Move& move) {
        state.isDone[move.step] = true;
        std::erase(state.ready, move.step);
        for (const std::size_t successor : graph_.steps[move.step].successors) {
            if (isReady(state, successor)) {
                state.ready.insert(std::ranges::lower_bound(state.ready, successor), successor);
            }
        }
        state.key ^= keys_[move.step];
        state.peak = move.peak;
        state.live = move.live;
        trail_.emplace_back(std::exchange(state.link, trail_.size()), move.step);
        return state;
    }

    Graph graph_;
    std::vector<std::uint64_t> keys_;
    /// The link before, and the step that was taken.
    std::vector<std::pair<std::size_t, std::size_t>> trail_{{0, 0}};
};

Indices bestOrder(const Graph& graph, const Progress& progress) {
    Indices eager;
    Indices ends;
    for (std::size_t index = 0; index < graph.steps.size(); ++index) {
        if (!graph.steps[index].isLazy) {
            eager.push_back(index);
        }
        if (graph.steps[index].successors.empty()) {
            ends.push_back(index);
        }
    }
    std::vector<Indices> orders{completed(graph, {}), completed(graph, eager), completed(graph, ends)};
    // The search copies a bit for each step at each move, so its cost is quadratic.
    constexpr std::size_t longestSearched = 20'000;
    if (!eager.empty() && graph.steps.size() <= longestSearched) {
        const std::size_t width = std::clamp<std::size_t>(200'000 / graph.steps.size(), 8, 256);
        orders.push_back(completed(graph, BeamSearch(graph).run(width, progress)));
    }
    return std::ranges::min(orders, {}, [&](const Indices& order) { return peakOf(graph, order); });
}

std::int64_t livePeakOf(const Model& model) {
    return std::ranges::max(liveBytes(timelineOf(model).claims));
}

} // namespace

Reordering reorderForMemory(Editor& editor, const Progress& progress) {
    const Model old = editor.model();
    const std::int64_t before = livePeakOf(old);
    for (int subgraph = 0; subgraph < old.subgraphCount(); ++subgraph) {
        const IdList<OpId> operators = old.operators(subgraph);
        if (const Indices order = bestOrder(graphOf(old, subgraph), progress);
            !std::ranges::is_sorted(order)) {
            for (const std::size_t index : order) {
                editor.moveOperator(operators[index], {});
            }
        }
    }
    const std::int64_t after = livePeakOf(editor.model());
    if (after >= before) {
        editor.restore(old);
    }
    return {before, std::min(before, after)};
}

} // namespace circlet
