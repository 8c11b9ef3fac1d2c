#include "core/edit/follow_shapes.h"

#include "core/edit/legalize/calls.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <set>
#include <unordered_map>

namespace circlet {
namespace {

/// Only a cycle makes an operator change its outputs this often.
constexpr int maxUpdates = 8;

bool differsForInference(const Tensor& a, const Tensor& b) {
    return a.type != b.type || a.shape != b.shape || a.shapeSignature != b.shapeSignature ||
           a.hasShape != b.hasShape || a.buffer != b.buffer || a.isVariable != b.isVariable;
}

Tensor followedTensor(Tensor tensor, const TensorFacts& was, const TensorFacts& is) {
    if (const std::optional<Shape> dims = followedDims(tensor, was.shape, is.shape);
        dims && dims != tensor.dims()) {
        tensor.setDims(*dims);
    }
    if (is.type && is.type != was.type && is.type != tensor.type) {
        tensor.type = *is.type;
        if (is.quantization || (tensor.isQuantized() && !isInteger(tensor.type))) {
            tensor.quantization = is.quantization;
        }
    }
    return tensor;
}

class ShapeFollower {
public:
    ShapeFollower(Editor& editor, const Model& before)
        : editor_(editor), before_(before), start_(editor.model()),
          pending_(ExecutionOrder{.model = &start_, .calleesFirst = true}) {}

    void run(const Progress& progress) {
        queueChanges(changesBetween(before_, start_));
        while (!pending_.empty()) {
            progress.checkCancelled();
            const OpId id = pending_.extract(pending_.begin()).value();
            if (updates_[id] >= maxUpdates || passIntoCalledSubgraphs(id)) {
                continue;
            }
            updateOutputs(id);
        }
    }

private:
    const Model& model() const { return editor_.model(); }

    void queueChanges(const ChangeSet& changes) {
        for (const auto* ids : {&changes.operators.added, &changes.operators.changed}) {
            for (const OpId id : *ids) {
                pending_.insert(id);
                queueDependents(model().op(id).output());
            }
        }
        for (const TensorId id : changes.tensors.changed) {
            if (differsForInference(before_.tensor(id), model().tensor(id)) ||
                !before_.data(id).sharesStorageWith(model().data(id))) {
                queueDependents(id);
            }
        }
        for (const int subgraph : changes.subgraphs) {
            queueCallers(subgraph);
        }
    }

    void queueDependents(TensorId id) {
        if (!model().contains(id)) {
            return;
        }
        const std::vector<OpId> dependents = dependentsOf(model(), id);
        pending_.insert(dependents.begin(), dependents.end());
        if (model().subgraphOf(id) > 0 && model().isOutput(id)) {
            queueCallers(model().subgraphOf(id));
        }
    }

    void queueCallers(int subgraph) {
        if (subgraph == 0) {
            return;
        }
        if (!callers_) {
            callers_ = callersIn(start_);
        }
        const std::vector<OpId>& callers = (*callers_)[subgraph];
        pending_.insert(callers.begin(), callers.end());
    }

    bool update(TensorId id, const TensorFacts& was, const TensorFacts& is) {
        if (!start_.contains(id) || !model().contains(id)) {
            return false;
        }
        Tensor tensor = followedTensor(start_.tensor(id), was, is);
        if (tensor == model().tensor(id)) {
            return false;
        }
        editor_.setTensor(id, std::move(tensor));
        queueDependents(id);
        return true;
    }

    /// True if a subgraph's inputs changed, in which case the operator is queued again.
    bool passIntoCalledSubgraphs(OpId id) {
        const std::vector<std::int64_t> called = calledSubgraphs(model().op(id));
        if (called.empty() || !before_.contains(id)) {
            return false;
        }
        const Operator op = model().op(id);
        bool changed = false;
        for (const std::int64_t index : called) {
            if (!model().hasSubgraph(index)) {
                continue;
            }
            // The arguments are the last inputs: IF has its condition in front of them.
            const std::vector<TensorId> parameters = model().subgraph(static_cast<int>(index)).inputs;
            for (std::size_t i = 0; i < parameters.size() && parameters.size() <= op.inputs.size(); ++i) {
                const std::size_t slot = op.inputs.size() - parameters.size() + i;
                const TensorFacts was = storedFacts(before_, before_.op(id).input(slot));
                const TensorFacts is = storedFacts(model(), op.inputs[slot]);
                changed |= (was.shape != is.shape || was.type != is.type) && update(parameters[i], was, is);
            }
        }
        if (changed) {
            ++updates_[id];
            pending_.insert(id);
        }
        return changed;
    }

    void updateOutputs(OpId id) {
        const std::vector<TensorId> outputs = model().op(id).outputs;
        const std::vector<TensorFacts> is = infer(model(), id).outputs;
        std::vector<TensorFacts> was = before_.contains(id) ? infer(before_, id).outputs : decltype(was)();
        was.resize(is.size());
        bool changed = false;
        for (std::size_t slot = 0; slot < std::min(outputs.size(), is.size()); ++slot) {
            changed |= update(outputs[slot], was[slot], is[slot]);
        }
        updates_[id] += changed ? 1 : 0;
    }

    Editor& editor_;
    const Model& before_;
    /// The model as the edit itself left it.
    const Model start_;
    /// Called subgraphs must settle before their callers are looked at.
    std::set<OpId, ExecutionOrder> pending_;
    std::unordered_map<OpId, int> updates_;
    std::optional<Callers> callers_;
};

} // namespace

std::optional<Shape> followedDims(const Tensor& tensor, const std::optional<Shape>& was,
                                  const std::optional<Shape>& is) {
    Shape dims = tensor.dims();
    const auto fitsFile = [](std::int64_t size) { return std::in_range<std::int32_t>(size); };
    if (!is || is == was || !std::ranges::all_of(*is, fitsFile) || (!was && shapesAgree(dims, *is))) {
        return std::nullopt;
    }
    if (!was || was->size() != is->size() || dims.size() != is->size()) {
        return is;
    }
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        dims[axis] = (*was)[axis] == (*is)[axis] ? dims[axis] : (*is)[axis];
    }
    return dims;
}

void followShapes(Editor& editor, const Model& before, const Progress& progress) {
    ShapeFollower(editor, before).run(progress);
}

} // namespace circlet
