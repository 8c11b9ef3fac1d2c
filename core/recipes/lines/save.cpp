#include "core/base/text.h"
#include "core/edit/privacy.h"
#include "core/recipes/line.h"

#include <filesystem>

namespace circlet {
namespace {

void saveFile(EditCall& call, Recipe& recipe) {
    const bool forces = call.flag("force") || recipe.force;
    const bool dropsUnknown = call.flag("drop-unknown") || recipe.dropUnknown;
    const std::string path = call.path();
    requireFolderOf(path);
    const CheckedSave checked = planSave(recipe, call.model(), path, dropsUnknown, call.progress());
    requireTaken(checked, forces);
    reportSave(recipe, checked, path);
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
    noteProvenance(recipe, model, path);
    return checked;
}

void requireFolderOf(const std::string& path) {
    const std::filesystem::path folder = (std::filesystem::absolute(path) / "..").lexically_normal();
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored)) {
        fail("there is no folder {}", printable(folder.string()));
    }
}

void requireTaken(const CheckedSave& checked, bool isForced) {
    const std::vector<Diagnostic>& problems = checked.verification.diagnostics();
    if (const auto error = std::ranges::find(problems, Severity::Error, &Diagnostic::severity);
        error != problems.end() && !isForced) {
        fail("{}; the word force saves it all the same\n{}", checked.verdict(),
             trimmed(formatDiagnostic(checked.verification.model(), *error)));
    }
}

void reportSave(Recipe& recipe, const CheckedSave& checked, const std::string& path, std::string_view what) {
    recipe.remarks.push_back({fmt::format("{} {}: {}{}", recipe.dryRun ? "would write" : "wrote",
                                          printable(path), what, checked.verdict())});
    if (checked.isTroubling()) {
        recipe.remarks.push_back({checked.trouble(path), true});
    }
}

void noteProvenance(Recipe& recipe, const Model& model, const std::string& path) {
    if (const std::optional<std::string> notice = provenanceNotice(model)) {
        recipe.writes.emplace_back([=](const Progress&) {
            return std::vector{
                fmt::format("{} {}. The flag --strip-provenance, or the line of that name, leaves it out.",
                            path, *notice)};
        });
    }
}

} // namespace circlet
