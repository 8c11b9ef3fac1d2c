#include "core/api/steps.h"

#include "core/base/text.h"
#include "core/files/open.h"
#include "core/lower/lowering.h"
#include "core/passes/passes.h"
#include "core/recipes/recipe.h"

namespace circlet {

struct Outcome::State {
    Model model;
    std::vector<std::string> script;
    std::vector<std::string> notes;
};

const Model& Outcome::model() const {
    return state_->model;
}

const std::vector<std::string>& Outcome::script() const {
    return state_->script;
}

const std::vector<std::string>& Outcome::notes() const {
    return state_->notes;
}

namespace {

Outcome runRecipe(Recipe recipe, std::string_view script, const Progress& progress) {
    const EditResult result = recipe.run(script, {.progress = progress});
    std::vector<std::string> notes = result.notes;
    std::ranges::transform(result.assumptions, std::back_inserter(notes), &Assumption::text);
    std::ranges::transform(recipe.remarks, std::back_inserter(notes), &Remark::text);
    std::ranges::move(recipe.writeFiles(progress), std::back_inserter(notes));
    return Outcome(std::make_shared<Outcome::State>(Outcome::State{result.model, result.script, notes}));
}

} // namespace

Outcome lowerModel(const std::string& path, const Progress& progress) {
    const OpenedModel opened = openModel(path, {.progress = progress});
    if (!opened.lowering) {
        fail<FileError>("{} is no PyTorch archive or ONNX model; loadModel opens it", printable(path));
    }
    return Outcome(
        std::make_shared<Outcome::State>(Outcome::State{opened.model, {}, opened.lowering->notes}));
}

Outcome runScript(const Model& model, std::string_view script, const Progress& progress) {
    return runRecipe({model}, script, progress);
}

Outcome applyFix(const Model& model, const Fix& fix, const Progress& progress) {
    return runRecipe({model}, scriptText(fix.commands), progress);
}

Outcome applySafeFixes(const Model& model, Target target, const Progress& progress) {
    return runRecipe({.original = model, .target = target}, "fix", progress);
}

Outcome runPasses(const Model& model, std::string_view passes, Target target, const Progress& progress) {
    // Looked up first, so that the text cannot hold more of a script.
    const std::vector<std::string_view> names = split(passes, ',');
    const std::string line = "optimize " + nameOfPasses(passesNamed({names.begin(), names.end()}));
    return runRecipe({.original = model, .target = target}, line, progress);
}

} // namespace circlet
