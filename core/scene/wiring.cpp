#include "core/scene/wiring.h"

#include <algorithm>

namespace circlet::scene {

using layout::countOf;

bool isResidualJoin(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    if (model.opcode(op) != Opcode::ADD || op.inputs.size() != 2) {
        return false;
    }
    const auto isComputed = [&](TensorId input) { return model.contains(input) && !model.isConstant(input); };
    const auto forks = [&](TensorId input) { return model.consumers(input).size() > 1; };
    // What is added before a softmax is a mask.
    const auto isSoftmax = [&](const Use& use) { return model.opcode(use.op) == Opcode::SOFTMAX; };
    return std::ranges::any_of(op.inputs, forks) && std::ranges::all_of(op.inputs, isComputed) &&
           std::ranges::none_of(model.consumers(op.output()), isSoftmax);
}

Wiring::Wiring(const Model& model, int subgraph) {
    const IdList<OpId> ops = model.operators(subgraph);
    std::vector<int> indexOfSlot(model.operatorSlots(), -1);
    std::vector<int> lastReader(ops.size(), -1);
    // By index: how many more edges pass by this operator than by the one before.
    std::vector<int> passing(ops.size() + 1);
    std::vector<std::pair<int, int>> edges;
    facts_.reserve(ops.size());
    edges.reserve(2 * ops.size());
    for (const OpId id : ops) {
        const int index = size();
        const Operator& op = model.op(id);
        const OperatorDefinition* definition = findDefinition(model, op);
        Facts facts{model.opcode(op), definition == nullptr ? Family::Other : definition->family,
                    scene::isResidualJoin(model, id), true};
        const auto passFrom = [&](int first) {
            ++passing[first];
            --passing[index];
        };
        for (const TensorId input : op.inputs) {
            const OpId producer = model.producer(input);
            const int source = producer.valid() ? indexOfSlot[producer.slot()] : -1;
            if (source >= 0 && std::exchange(lastReader[source], index) != index) {
                edges.emplace_back(source, index);
            }
            if (source >= 0 && !facts_[source].readsOnlyConstants) {
                facts.readsOnlyConstants = false;
                passFrom(source + 1);
            } else if (source < 0 && model.isInput(input)) {
                facts.readsOnlyConstants = false;
                passFrom(facts.isResidualJoin ? 0 : index);
            }
        }
        indexOfSlot[id.slot()] = index;
        facts_.push_back(facts);
    }
    std::partial_sum(passing.begin(), passing.end(), passing.begin());
    for (int index = 0; index < size(); ++index) {
        facts_[index].isOnTrunk = passing[index] == 0 && !facts_[index].readsOnlyConstants;
    }
    const auto sourceOf = [&](int edge) { return edges[edge].first; };
    const auto readerOf = [&](int edge) { return edges[edge].second; };
    sources_ = layout::Buckets(size(), countOf(edges), readerOf, sourceOf);
    readers_ = layout::Buckets(size(), countOf(edges), sourceOf, readerOf);
}

} // namespace circlet::scene
