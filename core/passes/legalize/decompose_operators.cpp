#include "core/passes/legalize/offered_fixes.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void decomposeRefusedOperators(Rewriter& rewriter) {
    applyOfferedFixes(rewriter,
                      [](const Diagnostic&, std::string_view command) { return command == "decompose"; });
}

} // namespace

constinit const Pass decomposeOperators{
    .name = "decompose-operators",
    .help = "Writes out operators that the target lacks, such as Circle's own for TFLite, in simpler ones",
    .group = PassGroup::Legalize,
    .sweep = decomposeRefusedOperators};

} // namespace circlet::passes
