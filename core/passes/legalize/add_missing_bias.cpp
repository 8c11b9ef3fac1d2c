#include "core/passes/legalize/offered_fixes.h"
#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

void addBiasesThatTheTargetNeeds(Rewriter& rewriter) {
    applyOfferedFixes(rewriter,
                      [](const Diagnostic&, std::string_view command) { return command == "zero-bias"; });
}

} // namespace

constinit const Pass addMissingBias{.name = "add-missing-bias",
                                    .help = "Adds a bias of zeros where the target needs one",
                                    .group = PassGroup::Legalize,
                                    .sweep = addBiasesThatTheTargetNeeds};

} // namespace circlet::passes
