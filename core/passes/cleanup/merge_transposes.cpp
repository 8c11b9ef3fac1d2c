//   x → TRANSPOSE → TRANSPOSE   ⇒   x → TRANSPOSE, or x if the two cancel

#include "core/passes/pass_list.h"
#include "core/passes/permutation.h"

namespace circlet::passes {
namespace {

void mergeTransposesAt(Rewriter& rewriter, OpId id) {
    if (canMergeTransposePair(rewriter, id)) {
        rewriter.note(id, "merges with the TRANSPOSE before it");
        mergeTransposePair(rewriter, id);
    }
}

} // namespace

constinit const Pass mergeTransposes{.name = "merge-transposes",
                                     .help = "Makes one TRANSPOSE, or none, of two in a row",
                                     .group = PassGroup::CleanUp,
                                     .pattern = mergeTransposesAt};

} // namespace circlet::passes
