#include "core/formats/file_kind.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/formats/codec/dialect.h"
#include "core/formats/files.h"
#include "core/formats/package.h"

#include <algorithm>

namespace circlet {
namespace formats {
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
    {"\x89HDF", "an HDF5 file (test data, or a Keras model), not a Circle or TFLite model"},
    {"\x93NUMPY", "a NumPy array, not a model"},
    {"GGUF", "a GGUF file, not a Circle or TFLite model"},
    {"\x89PNG", "a PNG image, not a model"},
    {"\xff\xd8\xff", "a JPEG image, not a model"},
    {"%PDF", "a PDF document, not a model"},
    {"\x7f"
     "ELF",
     "a program or library, not a model"},
});

bool isPlainText(std::string_view head) {
    return std::ranges::none_of(head, [](char byte) { return byte >= 0 && byte < '\t'; });
}

/// An ONNX file begins with its IR version, then some other field of ModelProto.
bool startsLikeOnnx(std::string_view head) {
    constexpr std::string_view nextTags = "\x12\x1a\x22\x28\x32\x3a\x42\x72";
    return head.size() > 3 && head[0] == 0x08 && head[1] > 0 && head[1] < 32 &&
           nextTags.find(head[2]) != std::string_view::npos;
}

FileKind kindOfZip(const ZipArchive& archive) {
    const auto hasEntry = [&](std::string_view ending) {
        return std::ranges::any_of(archive.entries(), [&](auto& entry) { return entry.ends_with(ending); });
    };
    if (hasEntry(manifestPath)) {
        return FileKind::PackageZip;
    }
    if (hasEntry("archive_format") || hasEntry("serialized_exported_program.json")) {
        return FileKind::Torch;
    }
    if (hasEntry("data.pkl")) {
        fail<FileError>("{} is a PyTorch checkpoint or TorchScript file; Circlet opens what "
                        "torch.export.save writes (.pt2)",
                        archive.name());
    }
    if (hasEntry(".npy")) {
        fail<FileError>("{} holds NumPy arrays, not a model", archive.name());
    }
    fail<FileError>("{} is a zip with no {}, so it is not an nnpackage", archive.name(), manifestPath);
}

std::string_view describeForeign(std::string_view head, std::string_view text, std::uint64_t size) {
    if (size == 0) {
        return "empty";
    }
    for (const ForeignKind& kind : foreignKinds) {
        if (head.starts_with(kind.start) || text.starts_with(kind.start)) {
            return kind.description;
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

} // namespace

FileKind detectContentKind(const Bytes& content, const std::string& name) {
    const Block block = content.slice(0, std::min<std::uint64_t>(content.size(), 4096)).load();
    const std::string_view head = asText(block.bytes());
    for (const Format format : {Format::Circle, Format::Tflite}) {
        if (head.size() >= 8 && head.substr(4, 4) == identifierOf(format)) {
            return kindOf(format);
        }
    }
    if (ZipArchive::startsLikeZip(block.bytes())) {
        return kindOfZip(ZipArchive(content, name));
    }
    if (startsLikeOnnx(head)) {
        return FileKind::Onnx;
    }
    const std::string text = asUtf8(head);
    if (trimmed(text).starts_with('{') && isPlainText(text)) {
        return FileKind::Json;
    }
    fail<FileError>("{} is {}", name, describeForeign(head, trimmed(text), content.size()));
}

} // namespace formats

std::string nameOf(FileKind kind) {
    switch (kind) {
    case FileKind::Circle: return "Circle";
    case FileKind::Tflite: return "TFLite";
    case FileKind::Json: return "JSON";
    case FileKind::PackageFolder: return "nnpackage folder";
    case FileKind::PackageZip: return "nnpackage zip";
    case FileKind::Torch: return "PyTorch archive";
    case FileKind::Onnx: return "ONNX";
    }
    return {};
}

FileKind detectFileKind(const std::string& path) {
    if (formats::packageFolderOf(path)) {
        return FileKind::PackageFolder;
    }
    return formats::detectContentKind(formats::wholeFile(path), path);
}

} // namespace circlet
