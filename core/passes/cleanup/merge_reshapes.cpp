#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

#include <algorithm>

namespace circlet::passes {
namespace {

bool onlyReshapes(const Rewriter& rewriter, OpId id) {
    if (const auto permutation = permutationOf(rewriter, id)) {
        return keepsOrder(*permutation, rewriter.dims(rewriter.input(id)));
    }
    return id.valid() && hasTrait(rewriter.model(), id, Trait::Reshapes);
}

/// Whether the output's stored shape, with -1 for a dynamic dimension, can serve as the new shape.
bool hasUsableShape(const Rewriter& rewriter, OpId id, const Shape& dims) {
    const TensorId operand = rewriter.input(id, 1);
    // ONE reads a 0 in a new shape as "keep this size", and an empty shape may be an unknown one.
    return (operand.isNone() || rewriter.model().isConstant(operand)) &&
           std::ranges::count(dims, dynamicDim) <= 1 && std::ranges::count(dims, 0) == 0 && !dims.empty();
}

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
    if (!hasUsableShape(rewriter, id, dims) || !rewriter.sameEncoding(source, between) ||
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
