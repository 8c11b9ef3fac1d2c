#include "core/edit/legalize.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void widenFloat16At(Rewriter& rewriter, OpId id) {
    const bool takesFloat16 = rewriter.target() == Target::None || rewriter.target() == Target::Tflite;
    if (!takesFloat16 && canWidenWeights(rewriter.model(), id)) {
        rewriter.note(id, "gets its weights as FLOAT32");
        widenWeights(rewriter.editor(), id);
    }
}

} // namespace

constinit const Pass widenFloat16{
    .name = "widen-float16",
    .help = "Stores FLOAT16 weights as FLOAT32 for ONE, whose tools and kernels do not take them",
    .group = PassGroup::Legalize,
    .pattern = widenFloat16At};

} // namespace circlet::passes
