//   q → DEQUANTIZE → QUANTIZE to the scale of q   ⇒   q
//
// The other order rounds its input, which is the point of it, so that pair stays.

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void removeQuantizePairAt(Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) != Opcode::QUANTIZE) {
        return;
    }
    const OpId before = rewriter.producer(rewriter.input(id));
    const bool paired =
        rewriter.opcode(before) == Opcode::DEQUANTIZE && rewriter.isFloat32(rewriter.input(id));
    const TensorId source = rewriter.input(paired ? before : id);
    if (rewriter.canForward(rewriter.output(id), source)) {
        rewriter.note(id, paired ? "undoes the DEQUANTIZE before it" : "keeps the type and scale");
        rewriter.forward(rewriter.output(id), source);
    }
}

} // namespace

constinit const Pass removeQuantizePairs{
    .name = "remove-quantize-pairs",
    .help = "Removes a DEQUANTIZE and QUANTIZE that give back the same integers",
    .group = PassGroup::CleanUp,
    .pattern = removeQuantizePairAt};

} // namespace circlet::passes
