#include "core/recipes/hand_over.h"

#include "core/analysis/checked_run.h"
#include "core/partition/part_file.h"
#include "core/syntax/values.h"
#include "core/targets/profile.h"

#include <filesystem>

namespace circlet {
namespace {

/// Runs `plan` on the recipe as this line sees it: with its model so far, its `target=` and its `force`.
void planWith(EditCall& call, Recipe& recipe, const std::function<void(Recipe&)>& plan) {
    Recipe seen{.original = recipe.original,
                .model = call.model(),
                .target = recipe.target,
                .force = call.flag("force") || recipe.force,
                .dropUnknown = call.flag("drop-unknown") || recipe.dropUnknown,
                .dryRun = recipe.dryRun};
    // A tab's target counts, unless it is just the reader of a format.
    if (!seen.target && recipe.defaultTarget != Target::Luci && recipe.defaultTarget != Target::Tflite) {
        seen.target = recipe.defaultTarget;
    }
    if (const auto name = call.named("target")) {
        seen.target = findTarget(script::parseText(*name), call.folder());
    }
    plan(seen);
    std::ranges::move(seen.remarks, std::back_inserter(recipe.remarks));
    std::ranges::move(seen.writes, std::back_inserter(recipe.writes));
}

Assignment readAssignment(EditCall& call, const Recipe& recipe) {
    const Model& model = call.model();
    const std::optional<std::string_view> file = call.named("part");
    if (!file && !recipe.target) {
        fail("say how to split: by a target, or by part=\"FILE\"");
    }
    requireRunnable(model, call.progress());
    Assignment assignment = file ? assignByRules(model, readPartFile(std::filesystem::path(call.folder()) /
                                                                     script::parseText(*file)))
                                 : assignToDevice(model, *recipe.target, call.progress());
    while (call.atReference()) {
        const std::vector<OpId> operators = call.operators();
        if (call.word("the word to") != "to") {
            fail("expected the word to, and a back end");
        }
        assignment.move(model, operators, call.text("a back end"));
    }
    return assignment;
}

void splitModel(EditCall& call, Recipe& outer) {
    planWith(call, outer, [&](Recipe& recipe) {
        const std::optional<VectorSource> vectors = vectorsOf(call);
        const Partition partition =
            partitionModel(recipe.model, readAssignment(call, recipe), call.progress());
        recipe.remarks = describePartition(partition);
        if (!call.atEnd() || vectors) {
            planParts(recipe, partition, call.path(), vectors, call.progress());
        }
    });
}

void packModel(EditCall& call, Recipe& outer) {
    planWith(call, outer, [&](Recipe& recipe) {
        const VectorSource vectors = vectorsOf(call).value_or(VectorSource());
        planPackage(recipe, call.path(), vectors, call.progress());
    });
}

void exportFirmware(EditCall& call, Recipe& outer) {
    planWith(call, outer, [&](Recipe& recipe) {
        const std::string symbol = script::parseText(call.named("name").value_or(""));
        planFirmware(recipe, call.path(), symbol, call.progress());
    });
}

const RecipeLine partitionLine(
    {.name = "partition",
     .usage =
         R"([target=NAME | part="FILE"] [OPERATORS to BACKEND]... ["OUT"] [inputs="FILE" | seed=N] [force])",
     .summary = "Splits the model between a device and the CPU, and writes the parts",
     .isRecorded = false},
    splitModel);
const RecipeLine packLine({.name = "pack",
                           .usage = R"("PACKAGE" [inputs="FILE" | seed=N] [force])",
                           .summary = "Writes an nnpackage of the model with test vectors",
                           .isRecorded = false},
                          packModel);
const RecipeLine firmwareLine({.name = "firmware",
                               .usage = R"("FILE.c" [name=SYMBOL] [target=NAME] [force])",
                               .summary = "Writes the model as a C array, with the resolver of its operators",
                               .isRecorded = false},
                              exportFirmware);

} // namespace
} // namespace circlet
