#include "core/base/text.h"
#include "core/passes/passes.h"
#include "core/recipes/line.h"
#include "core/syntax/values.h"

namespace circlet {
namespace {

Remark placesOf(const PassStep& step) {
    Remark remark{fmt::format("{}{}", step.pass->name, step.kept() ? "" : " (rolled back)")};
    for (const PassChange& change : step.changes) {
        const std::string place =
            change.op.valid() ? objectName(step.before, Object::of(change.op)) + " " : "";
        remark.text += "\n  " + place + change.text;
    }
    return remark;
}

Remark summaryOf(const Optimization& result) {
    Remark remark{result.summary()};
    if (!result.steps.empty()) {
        remark.details.push_back({"PASS", "PLACES", "OPERATORS", "CHECK"});
    }
    for (const PassSummary& row : result.summaries) {
        if (!row.check.empty()) {
            remark.details.push_back(
                {std::string(row.pass->name), formatCount(static_cast<std::int64_t>(row.places)),
                 row.operatorChange == 0 ? "0" : fmt::format("{:+}", row.operatorChange), row.check});
        }
        remark.text += row.rolledBack ? fmt::format("; {} was rolled back", row.pass->name) : "";
    }
    remark.text += result.notCompared.empty() ? "" : "\noutputs were not compared: " + result.notCompared;
    return remark;
}

void applyPasses(EditCall& call, Recipe& recipe) {
    const bool listsChanges = call.flag("list-changes");
    OptimizeOptions options{
        .target = targetOf(call, recipe),
        .compare = script::parseFlag(call.named("compare").value_or("true")),
        .seed = static_cast<std::uint64_t>(script::parseWhole(call.named("seed").value_or("0"))),
        .progress = call.progress()};
    if (!call.atEnd() && !call.atReference()) {
        const std::vector<std::string_view> names = split(call.word("passes"), ',');
        options.passes = passesNamed({names.begin(), names.end()});
    }
    if (call.atReference()) {
        options.selection = call.operators();
    }
    if (!call.atEnd()) {
        return; // The runner names the stray word, and need not wait for the passes.
    }
    const Optimization result = optimize(call.model(), options);
    call.editor().restore(result.model);
    call.setLabel("Optimise: " + nameOfPasses(options.passes));
    if (listsChanges) {
        std::ranges::transform(result.steps, std::back_inserter(recipe.remarks), placesOf);
    }
    recipe.remarks.push_back(summaryOf(result));
    for (const std::string& note : result.notes) {
        call.addNote(note);
    }
}

const RecipeLine optimizeLine({"optimize",
                               "[PASS,...] [OPERATORS] [target=NAME] [seed=N] [compare=false] [list-changes]",
                               "Applies passes, and checks each step"},
                              applyPasses);

} // namespace
} // namespace circlet
