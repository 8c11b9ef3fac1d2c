#include "core/passes/legalize/offered_fixes.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void lowerRefusedRanks(Rewriter& rewriter) {
    applyOfferedFixes(rewriter,
                      [](const Diagnostic&, std::string_view command) { return command == "lower-rank"; });
}

} // namespace

constinit const Pass lowerRanks{.name = "lower-ranks",
                                .help = "Puts RESHAPEs around operators whose rank the target refuses",
                                .group = PassGroup::Legalize,
                                .sweep = lowerRefusedRanks};

} // namespace circlet::passes
