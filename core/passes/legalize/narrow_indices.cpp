#include "core/passes/legalize/offered_fixes.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void narrowRefusedIndices(Rewriter& rewriter) {
    applyOfferedFixes(rewriter, [](const Diagnostic& diagnostic, std::string_view) {
        return diagnostic.code == "target-index-type";
    });
}

} // namespace

constinit const Pass narrowIndices{
    .name = "narrow-indices",
    .help = "Converts INT64 axes, shapes and indices to INT32 where the target needs that",
    .group = PassGroup::Legalize,
    .sweep = narrowRefusedIndices};

} // namespace circlet::passes
