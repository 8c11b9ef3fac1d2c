// Where a tensor may depend on a dynamic size, on a shape that the caller chooses or on one that follows from
// data, a stored size after it stands only if inference confirms it. Marks pass into called subgraphs and
// around loops; they are only ever added, so the sweeps end.
#include "core/passes/true_sizes.h"

#include "core/model/editor.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <unordered_set>

namespace circlet::passes {
namespace {

class Marker {
public:
    explicit Marker(const Model& model) : editor_(model), reach_(model.tensorSlots(), 0) {}

    void run() {
        for (int subgraph = 0; subgraph < model().subgraphCount(); ++subgraph) {
            for (const TensorId input : model().subgraph(subgraph).inputs) {
                addReach(input, fromValues | (isDynamic(input) ? fromSizes : 0));
            }
        }
        do {
            again_ = false;
            for (int subgraph = 0; subgraph < model().subgraphCount(); ++subgraph) {
                for (const OpId id : model().operators(subgraph)) {
                    visit(id);
                }
            }
        } while (again_);
    }

    const Model& model() const { return editor_.model(); }
    const std::unordered_set<TensorId>& changed() const { return changed_; }

private:
    /// What a tensor may depend on: the values of an input, or a dynamic size.
    static constexpr int fromValues = 1;
    static constexpr int fromSizes = 2;

    int reachOf(TensorId id) const { return model().contains(id) ? reach_[id.slot()] : 0; }
    bool isDynamic(TensorId id) const { return model().contains(id) && !isStatic(model().tensor(id).dims()); }

    bool addReach(TensorId id, int reach) {
        if (!model().contains(id) || (reachOf(id) | reach) == reachOf(id)) {
            return false;
        }
        reach_[id.slot()] |= reach;
        return true;
    }

    /// Marks the sizes that `known` does not confirm; all of them if it is nothing or of another rank.
    bool mark(TensorId id, const std::optional<Shape>& known) {
        if (!model().contains(id) || model().isConstant(id)) {
            return false;
        }
        const Shape stored = model().tensor(id).dims();
        Shape dims = stored;
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            if (!known || known->size() != dims.size() || (*known)[axis] != dims[axis]) {
                dims[axis] = dynamicDim;
            }
        }
        if (dims == stored) {
            return false;
        }
        editor_.changeTensor(id, [&](Tensor& tensor) { tensor.shapeSignature = dims; });
        changed_.insert(id);
        addReach(id, fromSizes);
        return true;
    }

    /// `to` gets the values of `from`, across a call.
    void handOver(TensorId from, TensorId to) {
        if (!model().contains(from)) {
            return;
        }
        const Shape dims = model().tensor(from).dims();
        const bool tellsNothing = dims.empty() && (reachOf(from) & fromSizes) == 0;
        const bool marked = !tellsNothing && mark(to, dims);
        again_ = addReach(to, reachOf(from)) || marked || again_;
    }

    void visitCall(const Operator& op, const std::vector<std::int64_t>& called) {
        const bool loops = model().opcode(op) == Opcode::WHILE;
        for (const std::int64_t index : called) {
            if (!model().hasSubgraph(index)) {
                continue;
            }
            const Subgraph callee = model().subgraph(static_cast<int>(index));
            // The arguments are the last inputs: IF has its condition in front.
            const std::size_t count = std::min(callee.inputs.size(), op.inputs.size());
            for (std::size_t slot = 0; slot < count; ++slot) {
                handOver(op.inputs[op.inputs.size() - count + slot], callee.inputs[slot]);
                if (loops) {
                    handOver(op.input(slot), op.output(slot));
                    handOver(op.output(slot), callee.inputs[slot]);
                }
            }
            const bool isCondition = loops && index != op.options.integer("body_subgraph_index");
            for (std::size_t slot = 0; slot < callee.outputs.size() && !isCondition; ++slot) {
                handOver(callee.outputs[slot], op.output(slot));
            }
        }
    }

    void visit(OpId id) {
        const Operator op = model().op(id);
        const Opcode opcode = model().opcode(id);
        const OperatorDefinition* definition = findDefinition(model(), op);
        int reach = opcode == Opcode::READ_VARIABLE ? variableReach_ : 0;
        reach |= hasTrait(model(), id, Trait::DataDependentShape) ? fromSizes : 0;
        bool hasComputedShape = false;
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
            const int own = reachOf(op.inputs[slot]);
            const bool shapes = own != 0 && operand != nullptr && operand->role == Role::Structure;
            hasComputedShape = hasComputedShape || shapes;
            reach |= shapes ? own | fromSizes : own;
        }
        reach &= opcode == Opcode::SHAPE || opcode == Opcode::RANK ? fromSizes : reach;
        for (const TensorId output : op.outputs) {
            addReach(output, reach | (isDynamic(output) ? fromSizes : 0));
        }
        if (opcode == Opcode::ASSIGN_VARIABLE && isDynamic(op.input(1)) && variableReach_ == 0) {
            variableReach_ = fromValues | fromSizes;
            again_ = true;
        }
        if (const auto called = calledSubgraphs(op); !called.empty()) {
            if (opcode != Opcode::WHILE || op.options.has("body_subgraph_index")) {
                visitCall(op, called);
            }
        } else if ((reach & fromSizes) != 0) {
            markOutputs(id, hasComputedShape || opcode == Opcode::RESHAPE || definition == nullptr ||
                                !definition->isChecked());
        }
    }

    /// Where inference knows less than a converter does, a signature that the converter has worked out
    /// stands.
    void markOutputs(OpId id, bool inferenceIsVague) {
        const Operator op = model().op(id);
        const bool followsMark =
            std::ranges::any_of(op.inputs, [&](TensorId input) { return changed_.contains(input); });
        const Inference inference = infer(model(), id);
        for (std::size_t slot = 0; slot < op.outputs.size(); ++slot) {
            if (!inferenceIsVague || followsMark || !isDynamic(op.outputs[slot])) {
                mark(op.outputs[slot],
                     slot < inference.outputs.size() ? inference.outputs[slot].shape : std::nullopt);
            }
        }
    }

    Editor editor_;
    std::vector<int> reach_;
    std::unordered_set<TensorId> changed_;
    int variableReach_ = 0;
    bool again_ = false;
};

} // namespace

TrueSizes::TrueSizes(const Model& model) : original_(model), marked_(model) {
    Marker marker(model);
    marker.run();
    changed_.assign(marker.changed().begin(), marker.changed().end());
    marked_ = changed_.empty() ? model : marker.model();
}

Model TrueSizes::unmarked(const Model& edited) const {
    if (changed_.empty()) {
        return edited;
    }
    Editor editor(edited);
    for (const TensorId id : changed_) {
        const Tensor* now = edited.findTensor(id);
        const Tensor& was = marked_.tensor(id);
        if (now != nullptr && now->shape == was.shape && now->shapeSignature == was.shapeSignature) {
            editor.changeTensor(
                id, [&](Tensor& tensor) { tensor.shapeSignature = original_.tensor(id).shapeSignature; });
        }
    }
    return editor.model();
}

} // namespace circlet::passes
