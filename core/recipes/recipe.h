// Runs whole scripts (docs/recipes.md): the edits of core/edit, and the lines that need more of Circlet.
//
//     Recipe recipe{model};
//     recipe.run("target tflite\noptimize default\nfix\nsave out.tflite");
//     recipe.writeFiles();
#pragma once

#include "core/edit/command.h"
#include "core/ops/diagnostic.h"

#include <functional>

namespace circlet {

/// What a line tells the person. All of it is `printable`.
struct Remark {
    std::string text;
    bool isWarning = false;
    /// A table that a terminal prints before the text.
    std::vector<std::vector<std::string>> details;
};

struct Recipe {
    Model original;
    /// As the lines so far have left it.
    Model model = original;
    /// As the caller or the last `target` line chose it.
    std::optional<Target> target;
    /// Whom passes and fixes serve while no target is chosen. Without it, the reader of the model's format.
    std::optional<Target> defaultTarget;
    /// As these words on every `save`.
    bool force = false;
    bool dropUnknown = false;
    /// Lines say what they would do, and `writeFiles` does nothing.
    bool dryRun = false;
    std::vector<Remark> remarks;
    /// No line writes a file itself. Each of these writes one, and returns its notes.
    std::vector<std::function<std::vector<std::string>(const Progress&)>> writes;

    /// Goes on from `model`. Throws a `ScriptError` at the first line that fails; drop the recipe then.
    EditResult run(std::string_view script, const EditSettings& settings = {});
    /// Does the `writes` in their order, and returns their notes.
    std::vector<std::string> writeFiles(const Progress& progress = {});
};

} // namespace circlet
