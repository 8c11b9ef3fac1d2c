#include "core/recipes/recipe.h"

#include "core/base/text.h"
#include "core/recipes/line.h"

#include <algorithm>
#include <utility>

namespace circlet {
namespace {

std::vector<const RecipeLine*>& registeredLines() {
    static std::vector<const RecipeLine*> lines;
    return lines;
}

} // namespace

RecipeLine::RecipeLine(EditCommand description, Run action) : command(std::move(description)), run(action) {
    registeredLines().push_back(this);
}

const std::vector<const RecipeLine*>& RecipeLine::all() {
    return registeredLines();
}

EditResult Recipe::run(std::string_view script, const EditSettings& settings) {
    std::vector<EditCommand> commands = editCommands();
    for (const RecipeLine* line : RecipeLine::all()) {
        commands.emplace_back(line->command).run = [this, line](EditCall& call) {
            call.keepShapes();
            line->run(call, *this);
        };
    }
    EditResult result = applyScript(model, script, settings, commands);
    model = result.model;
    return result;
}

std::vector<std::string> Recipe::writeFiles(const Progress& progress) {
    std::vector<std::string> notes;
    for (const auto& write : std::exchange(writes, {})) {
        if (!dryRun) {
            std::ranges::move(write(progress), std::back_inserter(notes));
        }
    }
    return notes;
}

} // namespace circlet
