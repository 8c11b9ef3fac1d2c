#include "core/edit/extract_state.h"

#include "core/base/error.h"
#include "core/edit/legalize/calls.h"
#include "core/edit/state_access.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

class StateCollector {
public:
    StateCollector(const Model& model, int subgraph, std::optional<std::vector<TensorId>> stops)
        : model_(model), subgraph_(subgraph), stops_(std::move(stops)), finder_(model) {
        for (const OpId id : model.operators(subgraph)) {
            for (const std::string& name : finder_.of(id).written) {
                writers_[name].push_back(id);
            }
        }
    }

    GraphPart complete(std::vector<OpId> pending) {
        std::vector<OpId> operators;
        std::unordered_set<OpId> seen;
        while (!pending.empty()) {
            const OpId id = pending.back();
            pending.pop_back();
            if (!seen.insert(id).second) {
                continue;
            }
            operators.push_back(id);
            for (const TensorId input : model_.op(id).inputs) {
                if (stops_ ? std::ranges::count(*stops_, input) == 0 : isHandle(model_, input)) {
                    std::ranges::copy(model_.producers(input), std::back_inserter(pending));
                }
            }
            for (const std::string& name : finder_.of(id).read) {
                if (read_.insert(name).second) {
                    std::ranges::copy(writers_[name], std::back_inserter(pending));
                }
            }
        }
        GraphPart part = exactPartOf(model_, std::move(operators));
        for (const TensorId id : part.inputs) {
            if (isHandle(model_, id) && (subgraph_ != 0 || !model_.isInput(id))) {
                fail(
                    "{} is the handle of a variable or a table, which cannot be an input of a model; extract "
                    "the operator that makes it too",
                    script::summarize(model_, id));
            }
        }
        if (!read_.empty()) {
            addWritersElsewhere(part);
        }
        return part;
    }

private:
    /// The subgraph, and those from which calls lead to it.
    std::set<std::int64_t> callChain() const {
        Callers callers = callersIn(model_);
        std::set<std::int64_t> chain;
        for (std::vector<int> pending{subgraph_}; !pending.empty();) {
            const int callee = pending.back();
            pending.pop_back();
            if (chain.insert(callee).second) {
                for (const OpId caller : callers[callee]) {
                    pending.push_back(model_.subgraphOf(caller));
                }
            }
        }
        return chain;
    }

    /// A CALL_ONCE has no tensors, so it can come from any subgraph. What a caller assigns cannot.
    void addWritersElsewhere(GraphPart& part) {
        const std::set<std::int64_t> chain = callChain();
        std::set<std::string> written;
        std::set<std::vector<std::int64_t>> called;
        for (const OpId id : part.operators) {
            written.merge(finder_.of(id).written);
            called.insert(calledSubgraphs(model_.op(id)));
        }
        std::map<std::string, OpId> leftBehind;
        for (int subgraph = 0; subgraph < model_.subgraphCount(); ++subgraph) {
            for (const OpId id : model_.operators(subgraph)) {
                const StateAccess access = finder_.of(id);
                if (subgraph == subgraph_ || !access.writesAnyOf(read_)) {
                    continue;
                }
                const std::vector<std::int64_t> callees = calledSubgraphs(model_.op(id));
                const auto leadsHere = [&](std::int64_t callee) { return chain.contains(callee); };
                if (std::ranges::any_of(callees, leadsHere)) {
                    continue;
                }
                if (model_.opcode(id) == Opcode::CALL_ONCE) {
                    if (called.insert(callees).second) {
                        part.initializers.push_back(id);
                        written.insert(access.written.begin(), access.written.end());
                    }
                    continue;
                }
                for (const std::string& name : access.written) {
                    if (read_.contains(name) && chain.contains(subgraph)) {
                        refuse(name, id);
                    }
                    leftBehind.emplace(name, id);
                }
            }
        }
        for (const auto& [name, writer] : leftBehind) {
            if (read_.contains(name) && !written.contains(name)) {
                refuse(name, writer);
            }
        }
    }

    [[noreturn]] void refuse(const std::string& name, OpId writer) const {
        fail("the part reads {}, which {} writes in another subgraph, and that operator cannot come along",
             name, script::summarize(model_, writer));
    }

    const Model& model_;
    int subgraph_;
    std::optional<std::vector<TensorId>> stops_;
    StateFinder finder_;
    std::map<std::string, std::vector<OpId>> writers_;
    std::set<std::string> read_;
};

} // namespace

GraphPart partWithState(const Model& model, std::vector<OpId> operators,
                        std::optional<std::vector<TensorId>> stops) {
    StateCollector collector(model, model.subgraphOf(operators.front()), std::move(stops));
    return collector.complete(std::move(operators));
}

} // namespace circlet
