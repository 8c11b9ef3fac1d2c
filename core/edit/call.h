// What a command of the edit script is written with. To add one, write a function that takes an `EditCall`
// in a file under core/edit/commands, and list it in core/edit/command_list.cpp and docs/editing.md.
#pragma once

#include "core/edit/command.h"
#include "core/model/editor.h"

#include <functional>
#include <unordered_set>

namespace circlet {

namespace script {
struct Line;
struct Address;
} // namespace script

/// What a command tells the step that keeps the real values of a quantised model (quantized/restore.h).
struct ScaleRequest {
    /// The operators of this model are to compute on the same real values afterwards. It is the model before
    /// the line, unless the command brings in operators that have scales of their own already.
    Model baseline;
    /// Tensors whose type or scale the line gave by hand, which keep it.
    std::unordered_set<TensorId> pinned;
    /// If false, nothing else changes, and notes say what no longer fits.
    bool follow = true;
};

/// One line as it runs. A command reads its arguments in order, then changes the model through `editor`.
/// It fails with `fail`; the error gets the column of the argument that was read last. Arguments left
/// unread are an error. Afterwards scales and shapes follow whatever it changed.
class EditCall {
public:
    EditCall(script::Line& line, Editor& editor, const EditSettings& settings, EditResult& result);

    Editor& editor() { return editor_; }
    const Model& model() const { return editor_.model(); }
    /// The model before this line, in which its references are looked up.
    const Model& before() const { return before_; }
    const Progress& progress() const { return settings_.progress; }
    /// Where relative file names start; the working folder if empty.
    const std::string& folder() const { return settings_.folder; }

    bool atEnd() const;
    /// Whether the next argument begins like a reference to objects.
    bool atReference() const;
    /// Takes this word out of the remaining arguments, wherever it stands, and says if it was there.
    bool flag(std::string_view word);
    /// Takes out `name=VALUE` likewise.
    std::optional<std::string_view> named(std::string_view name);

    // Each of these reads the next argument. `what` completes "expected ...".
    std::string_view word(std::string_view what);
    /// In quotes or bare.
    std::string text(std::string_view what);
    /// All the remaining arguments, as they were typed.
    std::string rest(std::string_view what);
    std::int64_t integer(std::string_view what);
    Shape shape();
    TensorType type();
    /// Absolute; a relative one starts at the script's folder.
    std::string path();
    /// The same for a file that a replay of the line will need.
    std::string file();
    /// Takes out `name="FILE"`, as `path` does.
    std::optional<std::string> namedPath(std::string_view name);
    OpId op();
    std::vector<OpId> operators();
    /// `op:3.inputs[1]` stands for the tensor there.
    TensorId tensor();
    std::vector<TensorId> tensors();
    /// `op:3.inputs[1]` or `op:3.filter`. The slot may be omitted or lie past the end of the list.
    Use input();
    int subgraph();
    /// Objects with whatever path follows them.
    script::Address address();

    /// `base`, with a number after it if a tensor has that name already.
    std::string freshName(const std::string& base);
    /// `freshName`, for what takes a function.
    auto namer() { return std::bind_front(&EditCall::freshName, this); }

    /// Adds a word to the line as it is recorded, for what the line took from its surroundings.
    void record(std::string word);
    /// The same for `key=value`, in the place of what the line gave for that key.
    void recordNamed(std::string_view key, std::string_view value);
    void setLabel(std::string label) { result_.label = std::move(label); }
    void addNote(std::string note) { result_.notes.push_back(std::move(note)); }
    void addAssumption(Assumption assumption) {
        assumption.line = result_.script.size();
        result_.assumptions.push_back(std::move(assumption));
    }
    void addCreated(const Object& object) { result_.created.push_back(object); }
    /// For a command that sets every shape and scale itself.
    void keepShapes() { isComplete_ = true; }
    bool isComplete() const { return isComplete_; }
    ScaleRequest& scales() { return scales_; }

private:
    script::Line& line_;
    Editor& editor_;
    Model before_;
    const EditSettings& settings_;
    EditResult& result_;
    ScaleRequest scales_;
    bool isComplete_ = false;
};

struct EditCommand {
    std::string_view name;
    /// The arguments, for help and errors: "OPERATORS TYPE".
    std::string_view usage;
    std::string_view summary;
    std::function<void(EditCall& call)> run;
    /// False for one that leaves the model alone, and so has no place in a history.
    bool isRecorded = true;
};

const std::vector<EditCommand>& editCommands();
/// `applyScript` with other commands than those.
EditResult applyScript(const Model& model, std::string_view script, const EditSettings& settings,
                       std::span<const EditCommand> commands);

} // namespace circlet
