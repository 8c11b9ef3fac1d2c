#include "core/formats/foreign_files.h"

#include "core/base/text.h"
#include "core/formats/package.h"

#include <algorithm>
#include <array>
#include <filesystem>

namespace circlet::formats {
namespace {

struct ForeignKind {
    std::string_view start;
    std::string_view description;
};

constexpr std::array foreignKinds = std::to_array<ForeignKind>({
    {"version https://git-lfs",
     "a Git LFS pointer, not the model itself: fetch the model with `git lfs pull`"},
    {"/annex/objects/", "a git-annex pointer, not the model itself: fetch the model with `git annex get`"},
    {"\x1f\x8b", "compressed with gzip: unpack it first"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd: unpack it first"},
    {"\xfd"
     "7zXZ",
     "compressed with xz: unpack it first"},
    {"\x93NUMPY", "a NumPy array, not a model"},
    {"\x89PNG", "a PNG image, not a model"},
    {"\xff\xd8\xff", "a JPEG image, not a model"},
    {"%PDF", "a PDF document, not a model"},
    {"\x7f"
     "ELF",
     "a program or library, not a model"},
});

std::string throughTensorFlow(std::string_view converter) {
    return fmt::format("In Python, this makes a file that Circlet opens:\n"
                       "    converter = {}\n"
                       "    open('model.tflite', 'wb').write(converter.convert())",
                       converter);
}

std::string fromKeras() {
    return throughTensorFlow("tf.lite.TFLiteConverter.from_keras_model(keras.models.load_model(PATH))");
}

std::string fromSavedModel() {
    return throughTensorFlow("tf.lite.TFLiteConverter.from_saved_model(FOLDER)");
}

std::string throughPyTorch(std::string_view loading) {
    return fmt::format(
        "In Python, this makes a file that Circlet opens:\n"
        "    {}\n"
        "    torch.export.save(torch.export.export(model.eval(), EXAMPLE_INPUTS), 'model.pt2')",
        loading);
}

std::string checkpoint() {
    return "a PyTorch checkpoint or TorchScript file; Circlet opens what torch.export.save writes (.pt2). " +
           throughPyTorch("model.load_state_dict(torch.load(PATH))  # the module of your own code");
}

/// Empty if it is the model of none.
std::string describeOtherFramework(std::string_view head) {
    const auto holdsAt = [&](std::size_t offset, std::string_view bytes) {
        return head.size() > offset && head.substr(offset).starts_with(bytes);
    };
    if (holdsAt(0, "\x89HDF")) {
        return "an HDF5 file: test data, or a Keras model. " + fromKeras();
    }
    if (holdsAt(0, "\x08\x01\x12")) {
        return "the graph of a TensorFlow SavedModel. " + fromSavedModel();
    }
    if (holdsAt(0, "\n") && !isPlainText(head) &&
        head.find("\x05"
                  "dtype") != std::string_view::npos) {
        return "a frozen TensorFlow graph. " +
               throughTensorFlow(
                   "tf.compat.v1.lite.TFLiteConverter.from_frozen_graph(PATH, INPUTS, OUTPUTS)");
    }
    if (holdsAt(0, "\x80\x02\x8a\x0a")) {
        return checkpoint();
    }
    if (holdsAt(7, std::string_view("\0{\"", 3))) {
        return "a safetensors file, which holds weights and no graph. " +
               throughPyTorch("model.load_state_dict(safetensors.torch.load_file(PATH))");
    }
    if (holdsAt(0, "GGUF")) {
        return "a GGUF file, which holds weights and no graph. " +
               throughPyTorch(
                   "model = transformers.AutoModelForCausalLM.from_pretrained(FOLDER, gguf_file=NAME)");
    }
    if (holdsAt(4, "ORTM")) {
        return "in ONNX Runtime's own format (.ort), which cannot be turned back: open the .onnx that it was "
               "made of";
    }
    return {};
}

} // namespace

bool isPlainText(std::string_view head) {
    return std::ranges::none_of(head, [](char byte) { return byte >= 0 && byte < '\t'; });
}

std::string describeForeignFile(std::string_view head, std::string_view text, std::uint64_t size) {
    if (size == 0) {
        return "empty";
    }
    if (std::string other = describeOtherFramework(head); !other.empty()) {
        return other;
    }
    for (const ForeignKind& kind : foreignKinds) {
        if (head.starts_with(kind.start) || text.starts_with(kind.start)) {
            return std::string(kind.description);
        }
    }
    if (const std::string lower = lowercased(text);
        lower.starts_with('<') &&
        (lower.find("<html") != std::string::npos || lower.starts_with("<!doctype html"))) {
        return "a saved web page, not a model: download the raw file instead";
    }
    if (isPlainText(head)) {
        return "a text file, not a model (one in JSON begins with a brace)";
    }
    if (size < 8) {
        return "truncated: it ends before the eight bytes that begin a model";
    }
    if (head.find_first_not_of('\0') == std::string_view::npos) {
        return "not a model: it begins with nothing but zeros, as an unfinished download or copy does";
    }
    return "not a model: it is none of Circle, TFLite, nnpackage, JSON, PyTorch (.pt2) and ONNX";
}

std::string describeForeignZip(const ZipArchive& archive) {
    if (archive.hasEntryEnding("data.pkl")) {
        return checkpoint();
    }
    if (archive.contains("config.json") && archive.hasEntryEnding("model.weights.h5")) {
        return "a Keras model. " + fromKeras();
    }
    return archive.hasEntryEnding(".npy")
               ? "a zip of NumPy arrays, not a model"
               : fmt::format("a zip with no {}, so it is not an nnpackage", manifestPath);
}

std::string describeForeignFolder(const std::string& path) {
    std::error_code missing;
    return std::filesystem::exists(std::filesystem::path(path) / "saved_model.pb", missing)
               ? "a TensorFlow SavedModel. " + fromSavedModel()
               : fmt::format("a folder with no {}, so it is not an nnpackage", manifestPath);
}

} // namespace circlet::formats
