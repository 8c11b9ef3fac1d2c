#include "core/edit/extract.h"

#include "core/base/error.h"
#include "core/edit/boundary.h"
#include "core/edit/extract_state.h"
#include "core/edit/graph_copier.h"
#include "core/edit/state_access.h"
#include "core/edit/tidy.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

template <class IdType>
int commonSubgraph(const Model& model, const std::vector<IdType>& ids) {
    for (const IdType id : ids) {
        if (model.subgraphOf(id) != model.subgraphOf(ids[0])) {
            fail("{} and {} lie in different subgraphs", script::summarize(model, ids[0]),
                 script::summarize(model, id));
        }
    }
    return model.subgraphOf(ids[0]);
}

/// The subgraph's own come first, in its order.
void orderLike(std::vector<TensorId>& tensors, const std::vector<TensorId>& order) {
    std::ranges::stable_sort(tensors, {}, [&](TensorId id) { return std::ranges::find(order, id); });
}

std::vector<TensorId> outputsReachedFrom(const Model& model, int subgraph,
                                         const std::vector<TensorId>& from) {
    const std::unordered_set<TensorId> reached = tensorsComputedFrom(model, from);
    std::vector<TensorId> outputs = model.subgraph(subgraph).outputs;
    std::erase_if(outputs, [&](TensorId id) { return !reached.contains(id); });
    return outputs;
}

struct Reading {
    bool asWeights = false;
    bool asStructure = false;
    bool needsConstant = false;
};

Reading howRead(const Model& model, TensorId id) {
    Reading reading;
    for (const Use& use : model.consumers(id)) {
        const OperatorDefinition* definition = findDefinition(model, use.op);
        if (const Operand* operand =
                definition != nullptr ? definition->input(static_cast<std::size_t>(use.slot)) : nullptr) {
            reading.asWeights |= operand->role == Role::Weights || operand->role == Role::Bias;
            reading.asStructure |= operand->role == Role::Structure;
            reading.needsConstant |= operand->mustBeConstant;
        }
    }
    return reading;
}

} // namespace

std::unordered_set<TensorId> tensorsComputedFrom(const Model& model, std::vector<TensorId> pending) {
    std::unordered_set<TensorId> reached;
    while (!pending.empty()) {
        const std::span<const Use> readers = model.consumers(pending.back());
        pending.pop_back();
        for (const Use& reader : readers) {
            for (const TensorId output : model.op(reader.op).outputs) {
                if (output.valid() && reached.insert(output).second) {
                    pending.push_back(output);
                }
            }
        }
    }
    return reached;
}

GraphPart exactPartOf(const Model& model, std::vector<OpId> operators) {
    if (operators.empty()) {
        fail("there are no operators to extract");
    }
    GraphPart part{.subgraph = commonSubgraph(model, operators)};
    std::ranges::sort(operators, {}, [&](OpId id) { return model.indexOf(id); });
    operators.erase(std::unique(operators.begin(), operators.end()), operators.end());
    const std::unordered_set<OpId> inside(operators.begin(), operators.end());
    const auto readsOutside = [&](const Use& use) { return !inside.contains(use.op); };
    std::unordered_set<TensorId> listed;
    for (const OpId id : operators) {
        for (const TensorId input : model.op(id).inputs) {
            const OpId producer = model.producer(input);
            const bool enters = producer.valid() ? !inside.contains(producer) : model.isInput(input);
            if (enters && listed.insert(input).second) {
                part.inputs.push_back(input);
            }
        }
        for (const TensorId output : model.op(id).outputs) {
            const std::span<const Use> readers = model.consumers(output);
            const bool leaves =
                readers.empty() || model.isOutput(output) || std::ranges::any_of(readers, readsOutside);
            if (output.valid() && leaves && listed.insert(output).second) {
                part.outputs.push_back(output);
            }
        }
    }
    orderLike(part.inputs, model.subgraph(part.subgraph).inputs);
    orderLike(part.outputs, model.subgraph(part.subgraph).outputs);
    part.operators = std::move(operators);
    return part;
}

GraphPart partOf(const Model& model, std::vector<OpId> operators) {
    GraphPart chosen = exactPartOf(model, std::move(operators));
    GraphPart part = partWithState(model, chosen.operators, std::nullopt);
    const auto isOnlyHandle = [&](TensorId id) { return isHandle(model, id); };
    if (!std::ranges::all_of(chosen.outputs, isOnlyHandle)) {
        std::erase_if(chosen.outputs, isOnlyHandle);
    }
    part.outputs = std::move(chosen.outputs);
    return part;
}

GraphPart partBetween(const Model& model, const std::vector<TensorId>& from, std::vector<TensorId> to) {
    std::vector<TensorId> ends = from;
    ends.insert(ends.end(), to.begin(), to.end());
    if (ends.empty()) {
        fail("expected tensors to extract from, to, or both");
    }
    const int subgraph = commonSubgraph(model, ends);
    to = to.empty() ? outputsReachedFrom(model, subgraph, from) : to;
    std::vector<OpId> operators;
    for (const TensorId id : to) {
        if (std::ranges::count(from, id) == 0) {
            std::ranges::copy(model.producers(id), std::back_inserter(operators));
        }
    }
    if (operators.empty()) {
        fail("no operator lies between these tensors");
    }
    GraphPart part = partWithState(model, std::move(operators), from);
    for (const TensorId id : from) {
        if (std::ranges::count(part.inputs, id) + std::ranges::count(to, id) == 0) {
            fail("{} cannot be an input of this part: {}", script::summarize(model, id),
                 model.isConstant(id) ? "it is a constant"
                                      : "the outputs do not depend on it, or its operator is needed too");
        }
    }
    std::erase_if(part.inputs, [&](TensorId id) { return std::ranges::count(from, id) > 0; });
    part.inputs.insert(part.inputs.begin(), from.begin(), from.end());
    part.outputs = std::move(to);
    return part;
}

void copyPart(const Model& model, const GraphPart& part, Editor& editor, int subgraph) {
    GraphCopier copier(model, editor, false);
    const Subgraph& original = model.subgraph(part.subgraph);
    Subgraph graph{.name = original.name,
                   .inputs = copier.copy(part.inputs, subgraph),
                   .dataFormat = original.dataFormat};
    for (const auto* operators : {&part.initializers, &part.operators}) {
        for (const OpId id : *operators) {
            copier.copy(id, subgraph);
        }
    }
    graph.outputs = copier.copy(part.outputs, subgraph);
    editor.setSubgraph(subgraph, std::move(graph));
    copier.copyCalledSubgraphs();
}

Model extractPart(const Model& model, const GraphPart& part) {
    Editor editor;
    const ModelInfo& info = model.info();
    editor.setInfo({.format = info.format, .version = info.version, .description = info.description});
    editor.emptyBuffer();
    copyPart(model, part, editor, editor.addSubgraph());
    return editor.model();
}

void stripWeights(Editor& editor, Stripping stripping) {
    constexpr std::uint64_t largestKept = 64;
    const Model old = editor.model();
    std::unordered_map<std::uint64_t, BufferId> zerosOfSize;
    for (int subgraph = 0; subgraph < old.subgraphCount(); ++subgraph) {
        std::vector<TensorId> inputs = old.subgraph(subgraph).inputs;
        for (const TensorId id : old.tensors(subgraph)) {
            const std::uint64_t size = old.data(id).size();
            const Reading reading = howRead(old, id);
            if (size == 0 || reading.asStructure || (!reading.asWeights && size <= largestKept)) {
                continue;
            }
            if (stripping == Stripping::ToInputs && subgraph == 0 && old.isConstant(id) &&
                !reading.needsConstant && !old.consumers(id).empty() && !old.tensor(id).sparsity) {
                removeData(editor, id);
                inputs.push_back(id);
            } else if (old.tensor(id).type != TensorType::STRING) {
                BufferId& zeros = zerosOfSize[size];
                zeros = zeros.valid() ? zeros : editor.addBuffer({.data = Bytes(Block::zeroed(size))});
                editor.changeTensor(id, [&](Tensor& tensor) { tensor.buffer = zeros; });
                removeIfUnused(editor, old.tensor(id).buffer);
            }
        }
        setBoundary(editor, subgraph, Side::Inputs, inputs);
    }
}

} // namespace circlet
