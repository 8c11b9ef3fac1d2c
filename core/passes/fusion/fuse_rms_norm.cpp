//   x × rsqrt(mean(x²) + ε)   ⇒   RMS_NORM(x)
//
// A gamma that follows is taken in by fuse-scale-and-shift.

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void fuseRmsNormAt(Rewriter& rewriter, OpId id) {
    const auto found = normalizingAt(rewriter, id);
    if (!found || !found->x.valid() || !isMeanOver(rewriter, found->variance, {-1}) ||
        !isCubic(rewriter, rewriter.input(found->variance), found->x, {0, 0, 1}) ||
        !rewriter.allows(id, Opcode::RMS_NORM, found->x)) {
        return;
    }
    const Shape dims = rewriter.dims(found->x);
    if (dims.empty() || dims.back() <= 0 || dims != rewriter.dims(rewriter.output(id))) {
        return;
    }
    const auto gamma = found->gain.valid() ? channelValues(rewriter, found->gain, dims)
                                           : std::vector(static_cast<std::size_t>(dims.back()), 1.0F);
    if (gamma) {
        rewriter.note(id, "ends an RMS normalisation");
        rewriter.replace(
            id, Opcode::RMS_NORM,
            {found->x, rewriter.builderAt(id).constant(Array::of({dims.back()}, *gamma), "gamma")},
            {{"epsilon", found->epsilon}});
    }
}

} // namespace

constinit const Pass fuseRmsNorm{.name = "fuse-rms-norm",
                                 .help =
                                     "Turns x × rsqrt(mean(x²) + ε) over the last dimension into RMS_NORM",
                                 .group = PassGroup::Fusion,
                                 .pattern = fuseRmsNormAt};

} // namespace circlet::passes
