#include "core/reports/summary.h"

#include "core/ops/inference.h"

#include <algorithm>
#include <map>

namespace circlet {

ModelSummary summarize(const Model& model) {
    ModelSummary summary;
    std::map<std::string, ModelSummary::Kind> kinds;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        const std::vector<OperatorCost> costs = operatorCosts(model, subgraph);
        const auto operators = model.operators(subgraph);
        for (std::size_t index = 0; index < costs.size(); ++index) {
            ModelSummary::Kind& kind = kinds[model.typeName(operators[index])];
            ++kind.count;
            kind.cost += costs[index];
        }
        summary.cost += totalCost(costs);
    }
    for (const auto& [type, kind] : kinds) {
        summary.kinds.push_back({type, kind.count, kind.cost});
    }
    std::ranges::stable_sort(summary.kinds, std::greater(), &ModelSummary::Kind::count);
    if (model.hasSubgraph(0)) {
        summary.memory = memoryProfile(model, 0);
    }
    return summary;
}

std::string shapeText(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    if (const OpId producer = model.producer(id);
        producer.valid() && tensor.shape.empty() && !tensor.hasRank) {
        const Inference inference = infer(model, producer);
        for (std::size_t slot = 0; slot < inference.outputs.size() && inference.firstError() == nullptr;
             ++slot) {
            const std::optional<Shape>& shape = inference.outputs[slot].shape;
            if (model.op(producer).output(slot) == id && shape && !shape->empty()) {
                return formatShape(*shape) + " (inferred)";
            }
        }
    }
    return formatShape(tensor.dims());
}

} // namespace circlet
