// Opening and saving models: Circle, TFLite, their JSON text form, and nnpackage folders and zips.
#pragma once

#include "core/base/error.h"
#include "core/base/progress.h"
#include "core/model/model.h"

namespace [[gnu::visibility("default")]] circlet {

enum class FileKind : std::uint8_t { Circle, Tflite, Json, PackageFolder, PackageZip, Torch, Onnx };

/// "Circle", "nnpackage folder", "PyTorch archive"
std::string nameOf(FileKind kind);
/// By content, never by name. Throws a `FileError` that says what the file is if it is no model.
FileKind detectFileKind(const std::string& path);

struct LoadOptions {
    /// Which model of an nnpackage: its path in the manifest, or its position. Empty for the first.
    std::string packageModel;
    Progress progress;
};

/// Any kind of file but Torch and Onnx. A model that is wrong loads; only damage to the file itself is a
/// `FileError`. Large weights stay in the file.
Model loadModel(const std::string& path, const LoadOptions& options = {});
/// The same for the content of a Circle, TFLite or JSON file. Messages call it `name`.
Model loadModel(const Bytes& content, const std::string& name, const Progress& progress = {});

/// Where a model came from.
struct FileFacts {
    std::string path;
    FileKind kind = FileKind::Circle;
    /// Of the model's own file, also within a package.
    std::uint64_t size = 0;
    /// All the models of its package, and which of them it is.
    std::vector<std::string> packageModels;
    std::size_t packageIndex = 0;
    /// What the file holds that the schema lacks, such as "Tensor slot 14 (in 2 tables)".
    std::vector<std::string> unknownFields;
    /// What the person who opens it should be told, as sentences.
    std::vector<std::string> notes;
};

/// Null for a model that was built in memory.
const FileFacts* fileFacts(const Model& model);
/// The content that the model was loaded from; empty for one that was built in memory.
Bytes sourceBytes(const Model& model);

/// Thrown by a save that would lose `FileFacts::unknownFields`. Ask, then save with `dropUnknown`.
class UnknownFieldsError : public Error {
public:
    using Error::Error;
};

struct SaveOptions {
    /// Left out, `kindToSave` decides.
    std::optional<FileKind> kind;
    bool dropUnknown = false;
    Progress progress;
};

struct SaveReport {
    /// What could not be kept true or had to move, as sentences to show.
    std::vector<std::string> notes;
};

/// The model's own file keeps its kind. Otherwise `.circle`, `.tflite`, `.json`, `.zip` and `.nnpkg` (a
/// zip), or `.nnpackage`, a final slash or an existing folder (a folder) decide; failing those, its format.
FileKind kindToSave(const Model& model, const std::string& path);

/// Atomic, also over the open file. An unedited model is copied byte for byte; a model of a package is
/// written with the package's other files. Throws an `Error` that names what the format cannot hold.
SaveReport saveModel(const Model& model, const std::string& path, const SaveOptions& options = {});
/// What `saveModel` would write, in memory, as Circle, TFLite or JSON.
Bytes saveToBytes(const Model& model, const SaveOptions& options = {});

/// The model as it reads back after a save: with the metadata that holds indices or origins made true, and
/// in a TFLite model the versions of the operators that were added or changed.
Model asSaved(const Model& model, SaveReport* report = nullptr);

/// Everything in the model that files of this format cannot hold, one line each.
std::vector<std::string> conversionObstacles(const Model& model, Format format);
/// Keeps ids. Throws an `Error` that lists the obstacles, if there are any.
Model convertModel(const Model& model, Format format);

} // namespace circlet
