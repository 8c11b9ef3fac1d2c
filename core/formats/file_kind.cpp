#include "core/formats/file_kind.h"

#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/formats/codec/dialect.h"
#include "core/formats/files.h"
#include "core/formats/foreign_files.h"
#include "core/formats/package.h"

namespace circlet {
namespace formats {
namespace {

/// An ONNX file begins with its IR version, then some other field of ModelProto. Version 1 was never
/// released, and a SavedModel begins like that.
bool startsLikeOnnx(std::string_view head) {
    constexpr std::string_view nextTags = "\x12\x1a\x22\x28\x32\x3a\x42\x72";
    return head.size() > 3 && head[0] == 0x08 && head[1] > 1 && head[1] < 32 &&
           nextTags.find(head[2]) != std::string_view::npos;
}

FileKind kindOfZip(const ZipArchive& archive) {
    if (archive.hasEntryEnding(manifestPath)) {
        return FileKind::PackageZip;
    }
    if (archive.hasEntryEnding("archive_format") ||
        archive.hasEntryEnding("serialized_exported_program.json")) {
        return FileKind::Torch;
    }
    fail<FileError>("{} is {}", archive.name(), describeForeignZip(archive));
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
    fail<FileError>("{} is {}", name, describeForeignFile(head, trimmed(text), content.size()));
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
