// The one way in which the window and the command line open a file.
#pragma once

#include "core/formats/model_file.h"
#include "core/lower/choices.h"
#include "core/model/array.h"

#include <map>

namespace circlet {

struct LoweringReport;

struct OpenOptions {
    /// Which model of an nnpackage, by its path in the manifest, or which program of a PyTorch archive; or
    /// its position. Empty for the first, and "all" for the connected models of an nnpackage as one.
    std::string packageModel;
    /// Takes an empty `packageModel` for "all" where the package has connected models.
    bool prefersWhole = false;
    Progress progress;

    // The rest concerns PyTorch archives and ONNX models, which are lowered to Circle.
    /// Keeps the source graph, and leaves placeholders for unsupported operators instead of failing.
    bool forViewing = false;
    /// Inputs, by name, that become constants with these values.
    std::map<std::string, Array> boundInputs;
    /// Leaves out the clean-up, layout and fusion passes.
    bool raw = false;
    /// What it will be saved as: no pass brings in an operator that this format lacks.
    Format destination = Format::Circle;
    /// Whether to run the model before and after the passes. Left open, it is done unless the model is large.
    std::optional<bool> comparePasses;
    LoweringChoices choices;
};

struct OpenedModel {
    /// `fileFacts` tells more about its file, such as the other models of its package.
    Model model;
    FileKind kind = FileKind::Circle;
    /// What the person should be told, as sentences.
    std::vector<std::string> notes;
    /// Null unless the model was lowered. Its notes are not among those above.
    std::shared_ptr<const LoweringReport> lowering;
    /// The models of a package that was opened as a whole. No save can go back into that package.
    std::vector<std::string> joinedModels;
};

/// Opens a file or an nnpackage folder by its content. Throws a `FileError` that says what is wrong with it.
/// Operators that cannot be lowered give one `Error` that lists them all.
OpenedModel openModel(const std::string& path, const OpenOptions& options = {});
/// The model's path in its package's manifest; empty if it is in none.
std::string packageModelOf(const Model& model);

/// For `OpenOptions::boundInputs`: from a .npy, from a .npz by this name, or from a TensorProto of ONNX.
Array readValueToBind(const std::string& name, const std::string& path);

} // namespace circlet
