#include "core/ops/effects.h"

#include "core/ops/definition.h"

#include <algorithm>

namespace circlet {
namespace {

bool hidesItsReaders(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const auto isContested = [&](TensorId output) {
        return !model.contains(output) || model.producers(output).size() > 1 || model.isInput(output);
    };
    const auto isMissing = [&](std::int64_t callee) { return !model.hasSubgraph(callee); };
    return std::ranges::any_of(op.outputs, isContested) ||
           std::ranges::any_of(calledSubgraphs(op), isMissing);
}

/// Those with effects of their own, and all that call them, however indirectly.
std::vector<OpId> operatorsWithEffects(const Model& model) {
    std::vector<OpId> found;
    std::vector<std::vector<OpId>> callers(static_cast<std::size_t>(model.subgraphCount()));
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            if (hasOwnEffects(model, id) || hidesItsReaders(model, id)) {
                found.push_back(id);
                continue;
            }
            for (const std::int64_t callee : calledSubgraphs(model.op(id))) {
                callers[static_cast<std::size_t>(callee)].push_back(id);
            }
        }
    }
    for (std::size_t next = 0; next < found.size(); ++next) {
        std::vector<OpId>& waiting = callers[static_cast<std::size_t>(model.subgraphOf(found[next]))];
        found.insert(found.end(), waiting.begin(), waiting.end());
        waiting.clear();
    }
    return found;
}

} // namespace

bool hasOwnEffects(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    const auto isVariable = [&](TensorId output) {
        return model.contains(output) && model.tensor(output).isVariable;
    };
    const std::vector<bool>& mutated = op.extras().mutatingVariableInputs;
    return definition == nullptr || !definition->isChecked() || definition->has(Trait::SideEffects) ||
           op.outputs.empty() || std::ranges::any_of(op.outputs, isVariable) ||
           std::find(mutated.begin(), mutated.end(), true) != mutated.end();
}

bool isPureFunction(const Model& model, OpId id) {
    return !hasOwnEffects(model, id) && findDefinition(model, id)->isPure();
}

std::vector<bool> operatorsThatMustRun(const Model& model) {
    std::vector<OpId> pending = operatorsWithEffects(model);
    std::vector<bool> mustRun(model.operatorSlots());
    const auto need = [&](const std::vector<TensorId>& tensors) {
        for (const TensorId tensor : tensors) {
            std::ranges::copy(model.producers(tensor), std::back_inserter(pending));
        }
    };
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        need(model.subgraph(subgraph).outputs);
    }
    while (!pending.empty()) {
        const OpId id = pending.back();
        pending.pop_back();
        if (!mustRun[id.slot()]) {
            mustRun[id.slot()] = true;
            need(model.op(id).inputs);
        }
    }
    return mustRun;
}

} // namespace circlet
