#include "core/base/text.h"
#include "core/recipes/choose.h"
#include "core/recipes/line.h"

#include <algorithm>

namespace circlet {
namespace {

/// Each kind of choice once, for the window, which shows no details.
std::string summaryOfChoices(const Repair& repair) {
    std::vector<std::string> titles;
    for (const AppliedFix& fix : repair.applied) {
        if (!fix.check.empty() && std::ranges::count(titles, fix.title) == 0) {
            titles.push_back(fix.title);
        }
    }
    return titles.empty() ? "" : "; chosen and checked by value: " + joined(titles, "; ");
}

void fixModel(EditCall& call, Recipe& recipe) {
    const auto apply = call.flag("choose") ? applyBestFixes : applySafeFixes;
    const Repair repair =
        apply(verify(call.model(), targetOf(call, recipe), call.progress()), call.progress());
    call.editor().restore(repair.verification.model());
    const std::string fixes = counted(std::ssize(repair.applied), "fix", "fixes");
    call.setLabel("Apply " + fixes);
    Remark remark{repair.applied.empty() ? "there is no safe fix to apply" : "applied " + fixes};
    for (const AppliedFix& fix : repair.applied) {
        remark.details.push_back(
            {fix.check.empty()
                 ? fmt::format("{} {}: {}", recipe.dryRun ? "can fix" : "fixed", fix.place, fix.title)
                 : fmt::format("{} for {}: {} ({})", recipe.dryRun ? "would choose" : "chose", fix.place,
                               fix.title, fix.check)});
    }
    for (const AppliedFix& fix : repair.skipped) {
        remark.details.push_back({fmt::format("skipped {}: {}", fix.place, fix.title)});
    }
    if (!recipe.dryRun) {
        remark.text += summaryOfChoices(repair);
        remark.text += repair.skipped.empty() ? "" : "; left out: " + repair.skipped.front().title;
        recipe.remarks.push_back(remark);
        return;
    }
    // The output of a dry run is a script, so all else goes to the messages.
    recipe.remarks.push_back({std::string(trimmed(scriptText(repair.script)))});
    for (const std::vector<std::string>& row : remark.details) {
        recipe.remarks.push_back({row.front(), true});
    }
}

const RecipeLine fixLine({"fix", "[choose] [target=NAME]",
                          "Applies every fix that cannot change what the model computes"},
                         fixModel);

} // namespace
} // namespace circlet
