#include "core/base/atomic_file.h"
#include "core/base/text.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/conversion.h"
#include "core/formats/file_kind.h"
#include "core/formats/files.h"
#include "core/formats/json/json_model.h"
#include "core/formats/model_json.h"
#include "core/formats/package.h"
#include "core/formats/source.h"
#include "core/model/change_set.h"

#include <filesystem>

namespace circlet {
namespace {

using namespace formats;

bool isPackageKind(FileKind kind) {
    return kind == FileKind::PackageFolder || kind == FileKind::PackageZip;
}

bool isUnedited(const Model& model) {
    const Model& loaded = model.source()->pristine.model;
    return changesBetween(loaded, model).empty() || equalModels(loaded, model);
}

void checkFormatHolds(const Model& model, SaveReport& report) {
    std::vector<std::string> hard;
    for (const Obstacle& obstacle : findObstacles(model, model.format())) {
        if (obstacle.hard) {
            hard.push_back(obstacle.text);
        } else {
            report.notes.push_back(
                fmt::format("Readers of {} files do not know {}.", nameOf(model.format()), obstacle.text));
        }
    }
    if (!hard.empty()) {
        failWithObstacles(model.format(), hard);
    }
}

/// The file with the source's unknown fields in it; nothing if there are none, or if they are to be dropped.
std::optional<std::vector<Bytes>> withUnknownFields(const Model& model, FileKind kind,
                                                    const SaveOptions& options, SaveReport& report) {
    const FileFacts* facts = fileFacts(model);
    if (facts == nullptr || facts->unknownFields.empty()) {
        return std::nullopt;
    }
    const std::string fields = joined(facts->unknownFields, ", ");
    if (options.dropUnknown) {
        report.notes.push_back(fmt::format("These unknown fields were dropped: {}.", fields));
        return std::nullopt;
    }
    try {
        if (kind != model.source()->contentKind) {
            fail<UnknownFieldsError>("they have a meaning only in a {} file",
                                     nameOf(model.source()->contentKind));
        }
        std::vector<Bytes> pieces = writeWithUnknownFields(model, options.progress);
        report.notes.push_back(fmt::format("These unknown fields were kept as they were: {}.", fields));
        return pieces;
    } catch (const UnknownFieldsError& error) {
        fail<UnknownFieldsError>(
            "saving would drop fields that Circlet does not know: {}\nThey cannot be kept: {}.", fields,
            error.what());
    }
}

/// One model's file, ready to be written.
struct Prepared {
    Model model;
    /// Set when it is made of the source's own bytes.
    std::optional<std::vector<Bytes>> pieces;
};

/// `kind` is Circle, TFLite or JSON.
Prepared prepareToSave(const Model& edited, FileKind kind, const SaveOptions& options, SaveReport& report) {
    if (kind == FileKind::Torch || kind == FileKind::Onnx || isPackageKind(kind)) {
        fail("a model cannot be written in this form: {}", nameOf(kind));
    }
    checkSourceIsIntact(edited);
    const Model model =
        asSaved(kind == FileKind::Json ? edited : convertModel(edited, formatOf(kind)), &report);
    if (model.source() && model.source()->contentKind == kind && isUnedited(model)) {
        return {model, std::vector{model.source()->content}};
    }
    checkFormatHolds(model, report);
    return {model, withUnknownFields(model, kind, options, report)};
}

std::vector<Bytes> piecesOf(const Prepared& prepared, FileKind kind, const Progress& progress,
                            SaveReport& report) {
    if (prepared.pieces) {
        return *prepared.pieces;
    }
    if (kind == FileKind::Json) {
        std::vector<Bytes> pieces;
        const auto keep = [&](std::string_view text) { pieces.push_back(Bytes::copyOf(asBytes(text))); };
        writeJsonModel(prepared.model, keep, progress);
        return pieces;
    }
    FlatFile file = writeFlatFile(prepared.model, progress);
    if (file.movedWeights) {
        report.notes.emplace_back("The model is over 2 GiB, so its weights are stored after the FlatBuffer. "
                                  "ONE's compiler reads them there; its runtime, onert, does not.");
    }
    return std::move(file.pieces);
}

} // namespace

FileKind kindToSave(const Model& model, const std::string& path) {
    static const std::map<std::string, FileKind> byExtension = {
        {".circle", FileKind::Circle},    {".tflite", FileKind::Tflite},
        {".json", FileKind::Json},        {".zip", FileKind::PackageZip},
        {".nnpkg", FileKind::PackageZip}, {".nnpackage", FileKind::PackageFolder},
        {".pt2", FileKind::Torch},        {".onnx", FileKind::Onnx}};
    if (path.ends_with('/') || packageFolderOf(path)) {
        return FileKind::PackageFolder;
    }
    if (const FileFacts* facts = fileFacts(model); facts != nullptr && isSamePath(facts->path, path)) {
        return facts->kind;
    }
    const auto found = byExtension.find(lowercased(std::filesystem::path(path).extension().string()));
    return found != byExtension.end() ? found->second : kindOf(model.format());
}

SaveReport saveModel(const Model& model, const std::string& path, const SaveOptions& options) {
    const FileKind kind = options.kind ? *options.kind : kindToSave(model, path);
    const FileKind contentKind = isPackageKind(kind) ? kindOf(model.format()) : kind;
    SaveReport report;
    const Prepared prepared = prepareToSave(model, contentKind, options, report);
    if (kind == FileKind::Json && !prepared.pieces) {
        AtomicFile file(path, options.progress);
        writeJsonModel(
            prepared.model, [&](std::string_view text) { file.write(text); }, options.progress);
        file.commit();
        return report;
    }
    const std::vector<Bytes> pieces = piecesOf(prepared, contentKind, options.progress, report);
    if (isPackageKind(kind)) {
        savePackage({prepared.model, pieces, path, kind, options.progress}, report);
    } else {
        writePieces(path, pieces, options.progress);
    }
    return report;
}

std::vector<Bytes> savedPieces(const Model& model, const SaveOptions& options, SaveReport& report) {
    const FileKind kind = options.kind.value_or(kindOf(model.format()));
    return piecesOf(prepareToSave(model, kind, options, report), kind, options.progress, report);
}

Bytes saveToBytes(const Model& model, const SaveOptions& options) {
    SaveReport unread;
    return joinPieces(savedPieces(model, options, unread));
}

std::uint64_t savedSize(const Model& model) {
    const Model saved = asSaved(model);
    return saved.source() && saved.source()->contentKind == kindOf(saved.format()) && isUnedited(saved)
               ? saved.source()->content.size()
               : totalSize(writeFlatFile(saved, {}).pieces);
}

void printJson(const Model& model, const std::function<void(std::string_view)>& print) {
    SaveReport unread;
    checkFormatHolds(model, unread);
    writeJsonModel(asSaved(model), print, {});
}

} // namespace circlet
