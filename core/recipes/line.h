// What a line of a recipe is written with. To add one, define a `RecipeLine` in a file under lines/.
#pragma once

#include "core/edit/call.h"
#include "core/files/checked_save.h"
#include "core/recipes/recipe.h"

namespace circlet {

/// Registers a line, when defined at namespace scope. `run` reads its arguments from the call and changes the
/// model through it, as an edit does, but no shape or scale follows afterwards.
struct RecipeLine {
    using Run = void (*)(EditCall& call, Recipe& recipe);
    RecipeLine(EditCommand description, Run action);

    static const std::vector<const RecipeLine*>& all();

    /// Its own `run` is not used.
    EditCommand command;
    Run run;
};

/// The line's `target=NAME`, or else the recipe's. The line is recorded with it, so that it replays alike.
Target targetOf(EditCall& call, const Recipe& recipe);
/// Checks the model for this file, and adds the file to the recipe's `writes`.
CheckedSave planSave(Recipe& recipe, const Model& model, const std::string& path, bool dropUnknown,
                     const Progress& progress = {});

// The steps of `save`, for other lines that write a model.
void requireFolderOf(const std::string& path);
/// Throws if the target would refuse the file.
void requireTaken(const CheckedSave& checked, bool isForced);
/// `what` goes in front of the verdict.
void reportSave(Recipe& recipe, const CheckedSave& checked, const std::string& path,
                std::string_view what = {});
void noteProvenance(Recipe& recipe, const Model& model, const std::string& path);

} // namespace circlet
