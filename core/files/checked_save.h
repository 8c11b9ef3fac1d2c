// Save, then say what the written file's reader will make of it: what every command that writes a model
// shares with the window.
#pragma once

#include "core/formats/model_file.h"
#include "core/verify/verify.h"

namespace circlet {

/// Who reads files of this kind: TFLite a `.tflite`, ONE's importer a `.circle`. JSON and packages hold the
/// model in its own format.
Target readerOf(const Model& model, FileKind kind);

struct CheckedSave {
    std::vector<std::string> notes;
    /// Of the model as it was written.
    Verification verification;
    /// Its errors and warnings that the original did not have.
    std::vector<Diagnostic> added;
    /// The status of the original, if that had no error and the written model has one.
    std::string lostStatus;

    /// Whether there is anything to tell: a new problem, or a reader that will refuse the file.
    bool isTroubling() const { return !added.empty() || verification.counts().errors > 0; }
    /// "ONE's importer will refuse this model: 1 error (before: ONE's importer will take this model)"
    std::string verdict() const;
};

/// Saves `model`, which was made from `original`. Of a model that was lowered from another framework,
/// every problem counts as added. Without a `target`, each is verified for the reader of its own file.
CheckedSave checkedSave(const Model& original, const Model& model, const std::string& path,
                        const SaveOptions& options = {}, std::optional<Target> target = {});

} // namespace circlet
