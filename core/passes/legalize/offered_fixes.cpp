#include "core/passes/legalize/offered_fixes.h"

#include "core/verify/repair.h"

namespace circlet::passes {

void applyOfferedFixes(Rewriter& rewriter, bool (*wanted)(const Diagnostic&, std::string_view)) {
    if (rewriter.target() == Target::None) {
        return;
    }
    const Verification verification = verify(rewriter.model(), rewriter.target(), rewriter.progress());
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < verification.diagnostics().size(); ++index) {
        const Diagnostic& diagnostic = verification.diagnostics()[index];
        if (diagnostic.target == Target::None || !rewriter.inScope(diagnostic.place.op) ||
            diagnostic.fixes.empty()) {
            continue;
        }
        const Fix& fix = diagnostic.fixes.front();
        const std::string_view line = fix.commands.empty() ? std::string_view() : fix.commands.front();
        if (fix.safe && wanted(diagnostic, line.substr(0, line.find(' ')))) {
            chosen.push_back(index);
            rewriter.note(diagnostic.place.op, "– " + fix.title);
        }
    }
    if (chosen.empty()) {
        return;
    }
    const Repair repair = applyFix(verification, chosen, 0, rewriter.progress());
    if (!repair.skipped.empty()) {
        fail("{}: {}", repair.skipped.front().place, repair.skipped.front().title);
    }
    rewriter.editor().restore(repair.verification.model());
}

} // namespace circlet::passes
