#include "core/recipes/hand_over.h"

#include "core/base/text.h"
#include "core/edit/privacy.h"
#include "core/files/firmware.h"
#include "core/files/open.h"
#include "core/formats/json/manifest.h"
#include "core/formats/source.h"
#include "core/partition/part_models.h"
#include "core/syntax/values.h"
#include "core/targets/profile.h"

#include <filesystem>

namespace circlet {
namespace {

using namespace formats;
namespace fs = std::filesystem;

FileKind kindOfOwnFormat(const Model& model) {
    return model.format() == Format::Tflite ? FileKind::Tflite : FileKind::Circle;
}

/// Only the ending counts, since a folder is also where ONE's parts go.
std::optional<FileKind> packageKindOf(const std::string& path) {
    const std::string ending = lowercased((fs::path(path) / "").parent_path().extension().string());
    return ending == ".zip" || ending == ".nnpkg" ? std::optional(FileKind::PackageZip)
           : ending == ".nnpackage"               ? std::optional(FileKind::PackageFolder)
                                                  : std::nullopt;
}

/// Of the file that the recipe's model came from.
std::string sourceNameOf(const Recipe& recipe) {
    const FileFacts* facts = fileFacts(recipe.original);
    const std::string member = packageModelOf(recipe.original);
    return !member.empty() || facts != nullptr
               ? fs::path(member.empty() ? facts->path : member).filename().string()
               : "model." + lowercased(nameOf(recipe.model.format()));
}

void report(Recipe& recipe, const std::string& path, const std::string& what) {
    recipe.remarks.push_back(
        {fmt::format("{} {}: {}", recipe.dryRun ? "would write" : "wrote", printable(path), what)});
}

/// With `kind`, as a package.
void planFiles(Recipe& recipe, const std::string& path, std::optional<FileKind> kind, PartModels content) {
    recipe.writes.emplace_back([=, dropUnknown = recipe.dropUnknown](const Progress& progress) {
        SaveReport saved{content.notes};
        std::vector<NamedFile> files;
        for (const PartModels::Member& member : content.members) {
            files.push_back(
                {member.file,
                 savedPieces(member.model, {.dropUnknown = dropUnknown, .progress = progress}, saved)});
        }
        std::ranges::copy(content.connections, std::back_inserter(files));
        if (kind) {
            std::ranges::copy(writePackage(path, *kind, files, progress).notes,
                              std::back_inserter(saved.notes));
        } else {
            writeFolder(path, files, progress);
        }
        return saved.notes;
    });
    noteProvenance(recipe, recipe.model, path);
}

} // namespace

void planParts(Recipe& recipe, const Partition& partition, const std::string& path,
               const std::optional<VectorSource>& vectors, const Progress& progress) {
    requireFolderOf(path);
    const std::optional<FileKind> kind = packageKindOf(path);
    if (vectors && !kind) {
        fail("only a package holds test vectors; end the name in .nnpackage or .zip");
    }
    PartModels parts = (kind ? partsForPackage : partsForOne)(partition, sourceNameOf(recipe));
    std::int64_t refused = 0;
    for (std::size_t index = 0; const PartModels::Member& member : parts.members) {
        const CheckedSave checked = checkSave(Model(), member.model, kindOfOwnFormat(member.model),
                                              partition.backendOf(partition.parts[index++]).target, progress);
        try {
            requireTaken(checked, recipe.force);
        } catch (const Error& error) {
            fail("{}: {}", member.file, error.what());
        }
        if (constexpr int mostShown = 3; checked.verification.counts().errors > 0 && ++refused <= mostShown) {
            const Diagnostic& first = checked.verification.diagnostics().front();
            recipe.remarks.push_back(
                {fmt::format("{}\n{}: {}", trimmed(formatDiagnostic(member.model, first, member.file)),
                             member.file, checked.verdict()),
                 true});
        }
    }
    if (vectors) {
        std::ranges::move(makeTestVectors(partition.model, *vectors, progress),
                          std::back_inserter(parts.connections));
    }
    report(recipe, path,
           fmt::format("{}{}; {}", counted(std::ssize(parts.members), "part"),
                       vectors ? " and test vectors" : "",
                       refused == 0 ? "no part has an error"
                                    : counted(refused, "part has", "parts have") + " errors"));
    planFiles(recipe, path, kind, std::move(parts));
}

void planPackage(Recipe& recipe, const std::string& path, const VectorSource& vectors,
                 const Progress& progress) {
    requireFolderOf(path);
    const FileKind kind = packageKindOf(path).value_or(kindToSave(Model(), path));
    if (kind != FileKind::PackageZip && kind != FileKind::PackageFolder) {
        fail("a package's name ends in .nnpackage, .zip or a slash, unlike {}", printable(path));
    }
    const Model& model = recipe.model;
    const CheckedSave checked = checkSave(recipe.original, model, kind, recipe.target, progress);
    requireTaken(checked, recipe.force);
    const std::string file =
        fs::path(printable(sourceNameOf(recipe))).replace_extension(lowercased(nameOf(model.format())));
    PartModels content{{{file, model}}, makeTestVectors(model, vectors, progress)};
    content.connections.push_back(textFile(std::string(manifestPath), newManifest({file}, model.format())));
    reportSave(recipe, checked, path, "the model and test vectors. ");
    planFiles(recipe, path, kind, std::move(content));
}

void planFirmware(Recipe& recipe, const std::string& path, const std::string& symbol,
                  const Progress& progress) {
    requireFolderOf(path);
    const fs::path ending = fs::path(path).extension();
    if (ending != ".c" && ending != ".cc" && ending != ".cpp") {
        fail("the name of the array's file ends in .c, .cc or .cpp, unlike {}", printable(path));
    }
    if (!symbol.empty() && symbol != symbolFrom(symbol)) {
        fail("{} cannot start names in C; {} can", script::shown(symbol), symbolFrom(symbol));
    }
    const Target micro = findTarget("tflite-micro");
    const Target target = recipe.target.value_or(micro);
    const FileKind kind = recordOf(target).followedPlan == recordOf(micro).followedPlan ? FileKind::Tflite
                          : target == Target::OnertMicro                                ? FileKind::Circle
                                                         : kindOfOwnFormat(recipe.model);
    // Provenance would only take up flash, and travel with every device.
    const CheckedSave checked =
        checkSave(recipe.original, withoutProvenance(recipe.model), kind, target, progress);
    requireTaken(checked, recipe.force);
    reportSave(recipe, checked, path,
               kind == FileKind::Tflite ? "the array, with its header and resolver beside it. "
                                        : "the array, with its header beside it. ");
    recipe.writes.emplace_back([=, dropUnknown = recipe.dropUnknown](const Progress& later) {
        std::vector<std::string> notes = checked.notes;
        std::ranges::move(writeFirmware(checked.converted, path,
                                        symbol.empty() ? symbolFrom(fs::path(path).stem().string()) : symbol,
                                        dropUnknown, later),
                          std::back_inserter(notes));
        return notes;
    });
}

std::vector<Remark> describePartition(const Partition& partition) {
    constexpr std::size_t mostParts = 20;
    constexpr std::size_t mostCauses = 5;
    const auto bytes = [](std::int64_t count) { return formatBytes(static_cast<std::uint64_t>(count)); };
    Remark parts{partition.summary(), false, {{"part", "back end", "operators", "first", "gets", "gives"}}};
    for (std::size_t index = 0; index < std::min(partition.parts.size(), mostParts); ++index) {
        const Partition::Part& part = partition.parts[index];
        parts.details.push_back({std::to_string(index + 1), partition.backendOf(part).name,
                                 formatCount(std::ssize(part.operators)),
                                 script::summarize(partition.model, part.operators[0]), bytes(part.bytesIn),
                                 bytes(part.bytesOut)});
    }
    if (partition.parts.size() > mostParts) {
        parts.details.push_back({"…"});
    }
    std::vector<Remark> remarks{parts};
    for (const Partition::Cause& cause :
         std::span(partition.causes).first(std::min(partition.causes.size(), mostCauses))) {
        remarks.push_back({fmt::format(
            "{} at {}{}: {} of {}{}", cause.type, script::summarize(partition.model, cause.operators[0]),
            cause.operators.size() > 1 ? fmt::format(" and {} more", cause.operators.size() - 1) : "",
            counted(cause.cuts, "cut"), bytes(cause.bytes),
            cause.reason.empty() ? "" : "; " + cause.reason)});
    }
    for (const std::string& note : partition.assignment.notes) {
        remarks.push_back({"note: " + note, true});
    }
    return remarks;
}

std::optional<VectorSource> vectorsOf(EditCall& call) {
    const std::optional<std::string_view> file = call.named("inputs");
    const std::optional<std::string_view> seed = call.named("seed");
    if (file && seed) {
        fail("give inputs or seed, not both");
    }
    if (file) {
        return VectorSource{{fs::path(call.folder()) / script::parseText(*file)}};
    }
    return seed ? std::optional(VectorSource{{}, static_cast<std::uint64_t>(script::parseWhole(*seed))})
                : std::nullopt;
}

} // namespace circlet
