#include "core/base/text.h"
#include "core/recipes/line.h"

#include <filesystem>

namespace circlet {
namespace {

void saveFile(EditCall& call, Recipe& recipe) {
    const bool forces = call.flag("force") || recipe.force;
    const bool dropsUnknown = call.flag("drop-unknown") || recipe.dropUnknown;
    const std::string path = call.path();
    const std::filesystem::path folder = (std::filesystem::path(path) / "..").lexically_normal();
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) {
        fail("there is no folder {}", printable(folder.string()));
    }
    const CheckedSave checked = planSave(recipe, call.model(), path, dropsUnknown, call.progress());
    const std::vector<Diagnostic>& problems = checked.verification.diagnostics();
    if (const auto error = std::ranges::find(problems, Severity::Error, &Diagnostic::severity);
        error != problems.end() && !forces) {
        fail("{}; the word force saves it all the same\n{}", checked.verdict(),
             trimmed(formatDiagnostic(checked.verification.model(), *error)));
    }
    recipe.remarks.push_back({fmt::format("{} {}: {}", recipe.dryRun ? "would write" : "wrote",
                                          printable(path), checked.verdict())});
    if (checked.isTroubling()) {
        recipe.remarks.push_back({checked.trouble(path), true});
    }
}

const RecipeLine saveLine({.name = "save",
                           .usage = "\"FILE\" [force] [drop-unknown]",
                           .summary = "Writes the model as it is now, once every line has succeeded",
                           .isRecorded = false},
                          saveFile);

} // namespace

CheckedSave planSave(Recipe& recipe, const Model& model, const std::string& path, bool dropUnknown,
                     const Progress& progress) {
    CheckedSave checked = checkSave(recipe.original, model, kindToSave(model, path), recipe.target, progress);
    recipe.writes.emplace_back(
        [=](const Progress& later) { return checked.write(path, dropUnknown, later); });
    return checked;
}

} // namespace circlet
