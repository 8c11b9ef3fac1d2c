//   x → SQUEEZE → RESHAPE   ⇒   x → RESHAPE, or x if it has that shape

#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

namespace circlet::passes {
namespace {

void mergeReshapesAt(Rewriter& rewriter, OpId id) {
    if (!onlyReshapes(rewriter, id)) {
        return;
    }
    const TensorId between = rewriter.input(id);
    const OpId inner = rewriter.producer(between);
    // Two TRANSPOSEs make a TRANSPOSE, which may yet cancel against another.
    const bool bothTranspose =
        rewriter.opcode(id) == Opcode::TRANSPOSE && rewriter.opcode(inner) == Opcode::TRANSPOSE;
    if (bothTranspose || !onlyReshapes(rewriter, inner)) {
        return;
    }
    const TensorId source = rewriter.input(inner);
    const TensorId output = rewriter.output(id);
    const Shape dims = rewriter.dims(output);
    if (!canReshapeFromAnyShape(rewriter, id) || !rewriter.sameEncoding(source, between) ||
        !rewriter.sameEncoding(source, output)) {
        return;
    }
    if (dims == rewriter.dims(source) && rewriter.canForward(output, source)) {
        rewriter.note(id, "undoes " + rewriter.label(inner));
        rewriter.forward(output, source);
    } else if (rewriter.privateProducer(between).valid()) {
        rewriter.note(id, "merges with " + rewriter.label(inner));
        rewriter.replace(id, Opcode::RESHAPE, {source, rewriter.builderAt(id).integers(dims)},
                         {{"new_shape", dims}});
    }
}

} // namespace

constinit const Pass mergeReshapes{
    .name = "merge-reshapes",
    .help = "Makes one RESHAPE of a chain of RESHAPE, SQUEEZE, EXPAND_DIMS and TRANSPOSE of sizes of 1",
    .group = PassGroup::CleanUp,
    .pattern = mergeReshapesAt};

} // namespace circlet::passes
