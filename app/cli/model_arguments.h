// The arguments of the commands that read a model or write one.
#pragma once

#include "app/cli/command.h"
#include "core/files/open.h"
#include "core/recipes/line.h"

namespace circlet::cli {

/// To standard error, each after "note: ".
void printNotes(const std::vector<std::string>& notes);
/// Prints the notes of the lines, and what they assume. By default an error names no place, which suits a
/// line that a command has put together.
EditResult runLines(Recipe& recipe, std::string_view script, const EditSettings& settings = {.source = ""});
/// Throws if the recipe has added errors that hold for every target, unless it is forced.
void refuseAddedErrors(const Recipe& recipe);
/// Writes the files that it has planned, then prints its remarks.
void writeAndReport(Recipe& recipe);

/// The tensor that a person means by a name, a number or a reference of the edit script. A number is a
/// position in `numbered`.
TensorId tensorArgument(const Model& model, const std::string& text, std::span<const TensorId> numbered);

/// From a file or a pipe, or from standard input for "-".
std::string readLog(const std::string& path);

/// NAME_OR_INDEX=SHAPE, or a shape alone.
std::pair<std::optional<std::string>, Shape> shapeRequest(const std::string& request);

/// FILE, and `--model` to choose within an nnpackage.
struct ModelInput {
    std::string path;
    std::string packageModel;

    void declare(Arguments& arguments);
    /// Prints the file's notes.
    Model open(OpenOptions options = {}) const;
};

/// `-o`, `--drop-unknown`, `--strip-provenance` and `--dry-run`.
struct ModelOutput {
    std::string path;
    bool dropUnknown = false;
    bool stripsProvenance = false;
    bool dryRun = false;

    /// With a help text for `--dry-run` the command has that flag, and `-o` may be left out.
    void declare(Arguments& arguments, const std::string& dryRunHelp = {});
    /// For a command that declares `-o` in words of its own.
    void declareFlags(Arguments& arguments);
    /// The model, less what the flags leave out.
    Model toWrite(const Model& model) const;
    /// Throws a `UsageError` without either.
    void requirePathOrDryRun() const;
    /// Its passes and fixes serve `target`, or else the reader of the file.
    Recipe start(const Model& model, std::optional<Target> target = {}) const;
    /// Adds the model to the files of the recipe, and to its remarks what is amiss with it. Then
    /// `writeAndReport`.
    void finish(Recipe& recipe) const;
};

} // namespace circlet::cli
