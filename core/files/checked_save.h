// Says what the reader of a file will make of a model, before it is written.
#pragma once

#include "core/formats/model_file.h"
#include "core/verify/verify.h"

namespace circlet {

/// Who reads files of this kind: TFLite a `.tflite`, ONE's importer a `.circle`. JSON and packages hold the
/// model in its own format.
Target readerOf(const Model& model, FileKind kind);
Target readerOf(Format format);

struct CheckedSave {
    FileKind kind = FileKind::Circle;
    /// In the format of that kind of file.
    Model converted;
    /// About the conversion.
    std::vector<std::string> notes;
    /// Of the model as it will be written.
    Verification verification;
    /// Its errors and warnings that the original did not have.
    std::vector<Diagnostic> added;
    /// The status of the original, if that had no error and the written model has one.
    std::string lostStatus;

    /// Whether there is anything to tell: a new problem, or a reader that will refuse the file.
    bool isTroubling() const { return !added.empty() || verification.counts().errors > 0; }
    /// "ONE's importer will refuse this model: 1 error (before: ONE's importer will take this model)"
    std::string verdict() const;
    /// The added problems and the verdict, in several lines.
    std::string trouble(const std::string& path) const;
    /// Returns all notes.
    std::vector<std::string> write(const std::string& path, bool dropUnknown, const Progress& progress) const;
};

/// `model` was made from `original`. Of a model that was lowered from another framework,
/// every problem counts as added. Without a `target`, each is verified for the reader of its own file.
CheckedSave checkSave(const Model& original, const Model& model, FileKind kind,
                      std::optional<Target> target = {}, const Progress& progress = {});

} // namespace circlet
