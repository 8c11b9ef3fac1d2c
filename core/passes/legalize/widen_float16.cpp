//   FLOAT16 weights → DEQUANTIZE → CONV_2D   ⇒   FLOAT32 weights → CONV_2D

#include "core/edit/legalize.h"
#include "core/passes/pass_list.h"
#include "core/targets/record.h"

namespace circlet::passes {
namespace {

void widenFloat16At(Rewriter& rewriter, OpId id) {
    if (canWidenWeights(rewriter.model(), id) && !recordOf(rewriter.target()).takesFloat16Weights) {
        rewriter.note(id, "gets its weights as FLOAT32");
        widenWeights(rewriter.editor(), id);
    }
}

} // namespace

constinit const Pass widenFloat16{
    .name = "widen-float16",
    .help = "Stores FLOAT16 weights as FLOAT32 for a target that does not take them",
    .group = PassGroup::Legalize,
    .pattern = widenFloat16At};

} // namespace circlet::passes
