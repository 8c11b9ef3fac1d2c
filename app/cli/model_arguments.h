// The arguments of the commands that read a model or write one.
#pragma once

#include "app/cli/command.h"
#include "core/files/checked_save.h"
#include "core/files/open.h"

namespace circlet {
struct EditResult;
}

namespace circlet::cli {

/// To standard error, each after "note: ".
void printNotes(const std::vector<std::string>& notes);
/// An edit's notes, and on standard output what it assumes.
void printRemarks(const EditResult& result);

/// FILE, and `--model` to choose within an nnpackage.
struct ModelInput {
    std::string path;
    std::string packageModel;

    void declare(Arguments& arguments);
    /// Prints the file's notes.
    Model open(OpenOptions options = {}) const;
};

/// `-o` and `--drop-unknown`.
struct ModelOutput {
    std::string path;
    bool dropUnknown = false;

    /// `-o` may be left out where `required` is false; `save` then throws a `UsageError`.
    void declare(Arguments& arguments, bool required = true);
    /// Who reads the kind of file that is to be written.
    Target reader(const Model& model) const;
    /// In the kind of file that the path asks for. Prints the save's notes.
    CheckedSave write(const Model& original, const Model& model, std::optional<Target> target = {}) const;
    /// Also prints the problems that `original` did not have and, if anything is amiss, the verdict.
    void save(const Model& original, const Model& model, std::optional<Target> target = {}) const;
};

} // namespace circlet::cli
