#include "core/base/text.h"
#include "core/formats/codec/flat_file.h"
#include "core/formats/file_kind.h"
#include "core/formats/files.h"
#include "core/formats/json/json_model.h"
#include "core/formats/package.h"
#include "core/formats/source.h"
#include "core/model/editor.h"
#include "core/model/limits.h"

namespace circlet {
namespace {

using namespace formats;

/// Checking it takes about a tenth of a second.
constexpr std::uint64_t largestCheckedAtOnce = std::uint64_t{256} << 20;

std::int64_t buffersPastTheEnd(const Model& model) {
    return std::ranges::count_if(model.buffers(),
                                 [&](BufferId id) { return model.buffer(id).strayOffset > 1; });
}

void describeSource(ModelSource& source) {
    FileFacts& facts = source.facts;
    facts.size = source.content.size();
    for (const auto& [what, count] : source.pristine.unknown) {
        facts.unknownFields.push_back(fmt::format("{} (in {})", what, counted(count, "table")));
    }
    if (!facts.unknownFields.empty()) {
        facts.notes.push_back(
            fmt::format("The file has fields that Circlet does not know, perhaps from a newer "
                        "schema: {}. A save keeps them if it can, and asks before it drops them.",
                        joined(facts.unknownFields, ", ")));
    }
    if (const std::int64_t count = buffersPastTheEnd(source.pristine.model); count > 0) {
        facts.notes.push_back(fmt::format("The file looks truncated: the data of {} lies past its end.",
                                          counted(count, "buffer")));
    }
}

Decoded decodeContent(const Bytes& content, FileKind kind, const std::string& name,
                      const Progress& progress) {
    if (kind != FileKind::Json && kind != FileKind::Circle && kind != FileKind::Tflite) {
        fail<FileError>("{} is not a Circle or TFLite model: its kind is {}", name, nameOf(kind));
    }
    try {
        return kind == FileKind::Json ? readJsonModel(content, name, progress)
                                      : readFlatFile(content, formatOf(kind), name, progress);
    } catch (const limits::Exceeded& error) {
        fail<FileError>("{} is too large to open: {}", name, error.what());
    } catch (const std::bad_alloc&) {
        fail("there is not enough memory to open {} ({})", name, formatBytes(content.size()));
    }
}

/// Fills in the rest of a source that has its content.
Model decodeSource(ModelSource source, const std::string& name, const Progress& progress) {
    source.pristine = decodeContent(source.content, source.contentKind, name, progress);
    source.lookupTables = readLookupTables(source.pristine.model);
    describeSource(source);
    Editor editor(source.pristine.model);
    editor.setSource(std::make_shared<const ModelSource>(std::move(source)));
    return editor.model();
}

Model loadFromPackage(Package package, const LoadOptions& options) {
    ModelSource source;
    source.facts = {.path = package.path(),
                    .kind = package.archive() ? FileKind::PackageZip : FileKind::PackageFolder,
                    .packageModels = package.models(),
                    .packageIndex = package.choose(options.packageModel)};
    const std::string& entry = source.facts.packageModels[source.facts.packageIndex];
    const std::string name = fmt::format("{} in {}", printable(entry), package.path());
    source.content = package.read(entry, UINT64_MAX, largestCheckedAtOnce);
    if (package.archive() && !package.archive()->isChecked(package.prefix() + entry)) {
        source.facts.notes.push_back(
            fmt::format("{} is over {}, so its checksum is left until it is run or saved.", name,
                        formatBytes(largestCheckedAtOnce)));
    }
    source.contentKind = detectContentKind(source.content, name);
    source.package = std::make_shared<const Package>(std::move(package));
    return decodeSource(std::move(source), name, options.progress);
}

Model loadOfKind(const Bytes& content, FileKind kind, const std::string& name, const Progress& progress) {
    return decodeSource({.facts = {.path = name, .kind = kind}, .content = content, .contentKind = kind},
                        name, progress);
}

} // namespace

Model loadModel(const std::string& path, const LoadOptions& options) {
    if (const auto folder = packageFolderOf(path)) {
        return loadFromPackage(Package(*folder), options);
    }
    const Bytes content = wholeFile(path);
    const FileKind kind = detectContentKind(content, path);
    if (kind == FileKind::PackageZip) {
        return loadFromPackage(Package(ZipArchive(content, path)), options);
    }
    if (!options.packageModel.empty()) {
        fail<FileError>("{} is not an nnpackage, so it has no model {}", path,
                        inQuotes(options.packageModel));
    }
    return loadOfKind(content, kind, path, options.progress);
}

Model loadModel(const Bytes& content, const std::string& name, const Progress& progress) {
    return loadOfKind(content, detectContentKind(content, name), name, progress);
}

void checkSourceIsIntact(const Model& model) {
    if (const ModelSource* source = model.source().get();
        source != nullptr && source->package && source->package->archive()) {
        const Package& package = *source->package;
        package.archive()->check(package.prefix() + source->facts.packageModels[source->facts.packageIndex]);
    }
}

const FileFacts* fileFacts(const Model& model) {
    return model.source() ? &model.source()->facts : nullptr;
}

Bytes sourceBytes(const Model& model) {
    return model.source() ? model.source()->content : Bytes();
}

} // namespace circlet
