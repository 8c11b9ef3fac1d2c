// Finds the operators that passes must leave alone.
#include "core/ops/inference.h"
#include "core/passes/rewriter.h"
#include "core/verify/verify.h"

#include <algorithm>

namespace circlet::passes {
namespace {

bool hasNoDimensions(const Model& model, TensorId id) {
    return id.valid() && model.tensor(id).shape.empty() && !model.tensor(id).hasRank;
}

bool givesScalars(const Model& model, OpId id) {
    const auto isScalar = [](const TensorFacts& output) { return output.shape == Shape(); };
    return !hasTrait(model, id, Trait::CallsSubgraphs) &&
           std::ranges::all_of(infer(model, id).outputs, isScalar);
}

} // namespace

Scope::Scope(const Model& model, const OptimizeOptions& options) : excluded_(model.operatorSlots(), false) {
    for (const Diagnostic& error : blockingErrors(model, options.progress)) {
        excludeAround(model, error);
        for (const Diagnostic& consequence : error.consequences) {
            excludeAround(model, consequence);
        }
    }
    brokenCount_ = static_cast<std::size_t>(std::count(excluded_.begin(), excluded_.end(), true));
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        excludeUnknownRanks(model, subgraph);
    }
    if (options.selection) {
        std::vector<bool> outside(excluded_.size(), true);
        for (const OpId id : *options.selection) {
            if (model.contains(id)) {
                outside[id.slot()] = excluded_[id.slot()];
            }
        }
        excluded_ = std::move(outside);
    }
}

void Scope::exclude(OpId id) {
    if (id.valid()) {
        excluded_[id.slot()] = true;
    }
}

void Scope::excludeAround(const Model& model, const Diagnostic& error) {
    exclude(error.place.op);
    for (const Object& related : error.related) {
        exclude(related.op);
    }
    for (const OpId producer : model.producers(error.place.tensor)) {
        exclude(producer);
    }
    for (const Use& use : model.consumers(error.place.tensor)) {
        exclude(use.op);
    }
}

/// An unknown shape is stored as a scalar's. It is taken for a scalar only where that follows from the
/// inputs of the model.
void Scope::excludeUnknownRanks(const Model& model, int subgraph) {
    std::unordered_set<TensorId> doubtful;
    const auto isEmpty = [&](TensorId id) { return hasNoDimensions(model, id); };
    const auto isDoubtful = [&](TensorId id) { return doubtful.contains(id); };
    if (subgraph > 0) {
        std::ranges::copy_if(model.subgraph(subgraph).inputs, std::inserter(doubtful, doubtful.end()),
                             isEmpty);
    }
    for (const OpId id : model.operators(subgraph)) {
        const Operator& op = model.op(id);
        if (std::ranges::any_of(op.inputs, isDoubtful) ||
            (std::ranges::any_of(op.outputs, isEmpty) && !givesScalars(model, id))) {
            exclude(id);
            // With its shape operands folded, the empty shape of its output would be plainly wrong.
            for (const TensorId input : op.inputs) {
                exclude(model.producer(input));
            }
            std::ranges::copy_if(op.outputs, std::inserter(doubtful, doubtful.end()), isEmpty);
        }
    }
}

} // namespace circlet::passes
