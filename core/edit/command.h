// Runs the lines of a script that edit a graph (docs/editing.md), which is all that fixes need. A script
// that a person wrote goes to core/recipes/recipe.h, which knows more lines.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/edit/reference.h"
#include "core/model/change_set.h"

namespace circlet {

namespace script {
class NameIndex;
}

/// A line that cannot be read or carried out. The message is "SOURCE:LINE:COLUMN: CAUSE".
class ScriptError : public Error {
public:
    ScriptError(std::string_view source, int line, int column, std::string cause);

    /// Both count from 1; a column counts characters.
    int line() const { return line_; }
    int column() const { return column_; }
    /// Without the place: fit to show beside a field.
    const std::string& cause() const { return cause_; }

private:
    int line_;
    int column_;
    std::string cause_;
};

struct EditSettings {
    /// Whether shapes and types downstream follow each line.
    bool followShapes = true;
    /// What errors call the script. If empty, they name no place.
    std::string source = "script";
    /// Where relative file names start; the working folder if empty.
    std::string folder;
    Progress progress;
    /// For a long series of edits, each on the result of the last: saves a search of the model for each.
    script::NameIndex* names = nullptr;
};

/// A point that the file leaves open, and how an edit settled it.
struct Assumption {
    struct Reading {
        /// Added to the line, these words choose it: "assume op:3 index=15".
        std::string words;
        /// Completes "assumes that op:3 ...".
        std::string meaning;
    };

    OpId op;
    /// `op:3 (GATHER "last")`
    std::string place;
    /// Which of `EditResult::script`.
    std::size_t line = 0;
    /// The likeliest first. That one is taken, unless the line has `chosen` one.
    std::vector<Reading> readings;
    std::optional<std::size_t> chosen;

    /// One line that starts with "assumes", with the other readings after it.
    std::string text() const;
};

struct EditResult {
    Model model;
    /// Empty if the lines changed nothing.
    ChangeSet changes;
    /// For a history list: "Set stride_w of op:12 to 2".
    std::string label;
    /// The lines, written to give the same result on a renumbered copy of the model.
    std::vector<std::string> script;
    /// The files that `script` reads, by absolute path.
    std::vector<std::string> files;
    /// What the lines made, for the selection to move to.
    std::vector<Object> created;
    /// What happened beyond the obvious: "the filter was shared, so op:3 got a copy of its own".
    std::vector<std::string> notes;
    std::vector<Assumption> assumptions;
};

/// All or nothing: these throw a `ScriptError` at the first line that fails.
EditResult applyScript(const Model& model, std::string_view script, const EditSettings& settings = {});
EditResult applyLines(const Model& model, const std::vector<std::string>& lines,
                      const EditSettings& settings = {});

/// The lines as the text of a script file, under the comment that gives the language's version.
std::string scriptText(const std::vector<std::string>& lines);

} // namespace circlet
