//   x → CONV_2D → RELU6   ⇒   x → CONV_2D with the fused activation RELU6

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

Activation activationOf(Opcode opcode) {
    if (opcode == Opcode::RELU) {
        return Activation::RELU;
    }
    if (opcode == Opcode::RELU6) {
        return Activation::RELU6;
    }
    return opcode == Opcode::RELU_N1_TO_1 ? Activation::RELU_N1_TO_1 : Activation::NONE;
}

void fuseActivationAt(Rewriter& rewriter, OpId id) {
    const Activation activation = activationOf(rewriter.opcode(id));
    if (activation == Activation::NONE) {
        return;
    }
    const TensorId between = rewriter.input(id);
    const OpId producer = rewriter.privateProducer(between);
    // With two scales there are two roundings, and one would give other values.
    if (!rewriter.takesActivation(producer, activation) ||
        !rewriter.sameEncoding(between, rewriter.output(id)) ||
        (!rewriter.isFloat32(between) && !rewriter.model().tensor(between).isQuantized())) {
        return;
    }
    const Activation present = fusedActivation(rewriter.model(), producer);
    if (present == Activation::NONE || present == activation ||
        (present == Activation::RELU && activation == Activation::RELU6)) {
        rewriter.note(id, "goes into " + rewriter.label(producer));
        rewriter.setOption(producer, "fused_activation_function", activation);
        rewriter.absorb(producer, id);
    }
}

} // namespace

constinit const Pass fuseActivations{
    .name = "fuse-activations",
    .help = "Makes RELU, RELU6 and RELU_N1_TO_1 the fused activation of the operator before them",
    .group = PassGroup::Fusion,
    .pattern = fuseActivationAt};

} // namespace circlet::passes
