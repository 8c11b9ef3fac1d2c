//   x → RESHAPE → TANH → RESHAPE        ⇒   x → TANH → RESHAPE → RESHAPE, which then merge
//   CONV_2D → TRANSPOSE → RELU          ⇒   CONV_2D → RELU → TRANSPOSE, which then fuses

#include "core/passes/layout/relayout.h"
#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

namespace circlet::passes {
namespace {

/// The slot of the one tensor that an element-wise operator reads besides scalar constants.
std::optional<std::size_t> soleInputOf(const Rewriter& rewriter, OpId id) {
    const Model& model = rewriter.model();
    if (!rewriter.inScope(id) || !hasTrait(model, id, Trait::ElementWise) ||
        isPerChannel(model.tensor(rewriter.output(id)))) {
        return std::nullopt;
    }
    std::optional<std::size_t> sole;
    for (std::size_t slot = 0; slot < model.op(id).inputs.size(); ++slot) {
        const TensorId input = rewriter.input(id, slot);
        const bool isScalar = model.isConstant(input) && model.tensor(input).shape.empty();
        if (!isScalar && std::exchange(sole, slot)) {
            return std::nullopt;
        }
    }
    return sole;
}

bool leadsToReshape(const Rewriter& rewriter, OpId id) {
    constexpr int longestChain = 8;
    for (int step = 0; step < longestChain && rewriter.privateProducer(rewriter.output(id)).valid(); ++step) {
        id = rewriter.model().consumers(rewriter.output(id)).front().op;
        if (!soleInputOf(rewriter, id)) {
            return rewriter.opcode(id) != Opcode::TRANSPOSE && canReshapeFromAnyShape(rewriter, id);
        }
    }
    return false;
}

bool wouldFuse(const Rewriter& rewriter, OpId id, TensorId source) {
    const OpId layer = rewriter.privateProducer(source);
    return rewriter.is(id, {Opcode::RELU, Opcode::RELU6}) && rewriter.isFloat32(source) &&
           rewriter.takesActivation(layer, rewriter.opcode(id) == Opcode::RELU ? Activation::RELU
                                                                               : Activation::RELU6) &&
           !rewriter.hasActivation(layer);
}

void moveReshapeAt(Rewriter& rewriter, OpId mover) {
    const bool reshapes = onlyReshapes(rewriter, mover);
    if ((!reshapes && rewriter.opcode(mover) != Opcode::TRANSPOSE) ||
        !rewriter.privateProducer(rewriter.output(mover)).valid()) {
        return;
    }
    const TensorId source = rewriter.input(mover);
    const TensorId between = rewriter.output(mover);
    const OpId id = rewriter.model().consumers(between).front().op;
    const std::optional<std::size_t> slot = soleInputOf(rewriter, id);
    // Another type, or a rank over 4, could be more than the target's kernels take.
    if (!slot || !rewriter.sameEncoding(source, between) ||
        !rewriter.sameEncoding(source, rewriter.output(id)) ||
        !(wouldFuse(rewriter, id, source) ||
          (reshapes && rewriter.dims(source).size() <= 4 && leadsToReshape(rewriter, id)))) {
        return;
    }
    rewriter.note(mover, "moves past " + rewriter.label(id));
    const TensorId result = rewriter.output(id);
    const Shape dims = rewriter.dims(source);
    Editor& editor = rewriter.editor();
    editor.changeTensor(between, [&](Tensor& tensor) { tensor.setDims(dims); });
    editor.changeOperator(id, [&](Operator& op) {
        op.inputs[*slot] = source;
        op.outputs[0] = between;
    });
    editor.changeOperator(mover, [&](Operator& op) {
        op.inputs[0] = between;
        op.outputs[0] = result;
    });
    editor.moveOperator(id, mover);
}

} // namespace

constinit const Pass moveReshapes{.name = "move-reshapes",
                                  .help = "Moves a RESHAPE or TRANSPOSE past element-wise operators, where "
                                          "it then merges or lets an activation fuse",
                                  .group = PassGroup::CleanUp,
                                  .pattern = moveReshapeAt,
                                  .waits = true};

} // namespace circlet::passes
