//   TRANSPOSE from 1x1x1x8 to 1x8x1x1   ⇒   RESHAPE
//   PADV2(x, paddings, 0)               ⇒   PAD(x, paddings)

#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

namespace circlet::passes {
namespace {

void simplifyOperatorAt(Rewriter& rewriter, OpId id) {
    if (!rewriter.is(id, {Opcode::TRANSPOSE, Opcode::PADV2})) {
        return;
    }
    const TensorId input = rewriter.input(id);
    if (rewriter.opcode(id) == Opcode::PADV2) {
        if (rewriter.uniformValue(rewriter.input(id, 2)) == 0.0 &&
            !rewriter.model().tensor(input).isQuantized() && rewriter.allows(id, Opcode::PAD, input)) {
            rewriter.note(id, "pads with zeros, and becomes a PAD");
            rewriter.replace(id, Opcode::PAD, {input, rewriter.input(id, 1)});
        }
    } else if (canReshapeFromAnyShape(rewriter, id) && rewriter.sameEncoding(input, rewriter.output(id)) &&
               rewriter.allows(id, Opcode::RESHAPE, input)) {
        const Shape dims = rewriter.dims(rewriter.output(id));
        rewriter.note(id, "moves no data, and becomes a RESHAPE");
        rewriter.replace(id, Opcode::RESHAPE, {input, rewriter.builderAt(id).integers(dims)},
                         {{"new_shape", dims}});
    }
}

} // namespace

constinit const Pass simplifyOperators{
    .name = "simplify-operators",
    .help = "Makes a RESHAPE of a TRANSPOSE that moves no data, and a PAD of a PADV2 of zeros",
    .group = PassGroup::CleanUp,
    .pattern = simplifyOperatorAt,
    .waits = true};

} // namespace circlet::passes
