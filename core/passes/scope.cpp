#include "core/passes/rewriter.h"
#include "core/verify/verify.h"

#include <algorithm>

namespace circlet::passes {

Scope::Scope(const Model& model, const OptimizeOptions& options)
    : excluded_(model.operatorSlots(), false), wholeModel_(!options.selection) {
    for (const Diagnostic& error : blockingErrors(model, options.progress)) {
        excludeAround(model, error);
        for (const Diagnostic& consequence : error.consequences) {
            excludeAround(model, consequence);
        }
    }
    brokenCount_ = static_cast<std::size_t>(std::count(excluded_.begin(), excluded_.end(), true));
    excludeAfterGuessedShapes(model);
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

/// Older converters store a made-up static shape where the size depends on data. Patterns trust static
/// shapes, so they must keep away from everything after such a one.
void Scope::excludeAfterGuessedShapes(const Model& model) {
    std::vector<bool> guessed(model.tensorSlots(), false);
    const auto isGuessed = [&](TensorId id) { return id.valid() && guessed[id.slot()]; };
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const Operator& op = model.op(id);
            const bool follows = std::ranges::any_of(op.inputs, isGuessed);
            if (!follows && !hasTrait(model, id, Trait::DataDependentShape)) {
                continue;
            }
            exclude(follows ? id : OpId());
            for (const TensorId output : op.outputs) {
                if (output.valid() && isStatic(model.tensor(output).dims())) {
                    guessed[output.slot()] = true;
                }
            }
        }
    }
}

} // namespace circlet::passes
