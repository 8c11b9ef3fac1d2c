#include "core/base/text.h"
#include "core/formats/files.h"
#include "core/formats/json/manifest.h"
#include "core/formats/package.h"
#include "core/formats/source.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

namespace circlet::formats {
namespace {

namespace fs = std::filesystem;

/// What a save puts into a package.
struct PackagePlan {
    /// The package whose other files are kept, and whether it is the one being written.
    std::optional<Package> base;
    bool inPlace = false;
    std::string entry;
    std::string manifest;

    bool keepsManifest() const { return base && base->manifest() == manifest; }
    std::vector<Bytes> manifestPieces() const { return {Bytes::copyOf(asBytes(manifest))}; }
};

/// Without a final slash.
fs::path targetOf(const std::string& given) {
    const fs::path path = fs::absolute(packageFolderOf(given).value_or(given)).lexically_normal();
    return path.has_filename() ? path : path.parent_path();
}

bool holdsFiles(const fs::path& folder) {
    return fs::is_directory(folder) && !fs::is_empty(folder);
}

/// Reads the package again when saving into it, since another of its models may have been saved meanwhile.
PackagePlan planForPackagedModel(const PackageSave& save, const fs::path& target, SaveReport& report) {
    const ModelSource& source = *save.model.source();
    const Package& opened = *source.package;
    PackagePlan plan{.base = opened,
                     .inPlace = fs::exists(target) && isSamePath(opened.path(), target),
                     .entry = opened.models()[source.facts.packageIndex]};
    if (plan.inPlace) {
        plan.base = opened.archive() ? Package(ZipArchive::open(save.path)) : Package(target.string());
    } else if (holdsFiles(target)) {
        (void)Package(target.string()); // Only another package may be overwritten.
    }
    plan.manifest = withModelType(plan.base->manifest(), plan.base->choose(plan.entry), save.model.format());
    plan.manifest = withConnectionsFollowed(plan.manifest, save.model, report);
    return plan;
}

PackagePlan planForLoneModel(const PackageSave& save, const fs::path& target) {
    const Format format = save.model.format();
    if (!holdsFiles(target)) {
        const std::string entry = "model." + lowercased(nameOf(format));
        return {.entry = entry, .manifest = newManifest({entry}, format)};
    }
    const Package existing(target.string());
    if (existing.models().size() != 1) {
        fail("{} holds {} models; to replace one, save to its own file", save.path, existing.models().size());
    }
    return {existing, true, existing.models().front(), withModelType(existing.manifest(), 0, format)};
}

void writeZipPackage(const PackageSave& save, const PackagePlan& plan) {
    ZipWriter writer;
    std::string prefix;
    if (const std::optional<ZipArchive> archive = plan.base ? plan.base->archive() : std::nullopt) {
        prefix = plan.base->prefix();
        if (plan.keepsManifest() && save.pieces.size() == 1 &&
            save.pieces[0] == archive->read(prefix + plan.entry)) {
            writePieces(save.path, {archive->content()}, save.progress);
            return;
        }
        writer.keepEntriesOf(*archive);
    } else if (plan.base) {
        for (const std::string& file : plan.base->files()) {
            if (file != plan.entry && file != manifestPath) {
                writer.add(file, {plan.base->read(file)});
            }
        }
    }
    writer.add(prefix + plan.entry, save.pieces);
    writer.add(prefix + std::string(manifestPath), plan.manifestPieces());
    writer.write(save.path, save.progress);
}

std::vector<NamedFile> filesOf(const PackageSave& save, const PackagePlan& plan) {
    std::vector<NamedFile> files;
    if (plan.base && !plan.inPlace) {
        for (const std::string& file : plan.base->files()) {
            if (file != plan.entry && file != manifestPath) {
                files.push_back({file, {plan.base->read(file)}});
            }
        }
    }
    files.push_back({plan.entry, save.pieces});
    if (!plan.inPlace || !plan.keepsManifest()) {
        files.push_back({std::string(manifestPath), plan.manifestPieces()});
    }
    return files;
}

void writeFiles(const fs::path& folder, const std::string& shown, const std::vector<NamedFile>& files,
                const Progress& progress) {
    for (const NamedFile& file : files) {
        const fs::path path = folder / containedPath(file.name, shown);
        fs::create_directories(path.parent_path());
        writePieces(path, file.pieces, progress);
    }
}

} // namespace

void savePackage(const PackageSave& save, SaveReport& report) {
    try {
        const fs::path target = targetOf(save.path);
        const PackagePlan plan = save.model.source() && save.model.source()->package
                                     ? planForPackagedModel(save, target, report)
                                     : planForLoneModel(save, target);
        if (save.kind == FileKind::PackageZip) {
            writeZipPackage(save, plan);
        } else {
            writeFolder(save.path, filesOf(save, plan), save.progress);
        }
    } catch (const fs::filesystem_error& error) {
        fail("cannot write {}: {}", save.path, error.code().message());
    }
}

NamedFile textFile(std::string name, std::string_view text) {
    return {std::move(name), {Bytes::copyOf(asBytes(text))}};
}

void writeFolder(const std::string& path, const std::vector<NamedFile>& files, const Progress& progress) {
    const fs::path target = targetOf(path);
    const fs::path staging =
        target.parent_path() /
        fmt::format(".circlet-{}-{}", getpid(), std::hash<std::thread::id>()(std::this_thread::get_id()));
    std::error_code ignored;
    try {
        if (fs::is_directory(target)) {
            writeFiles(target, path, files, progress);
            return;
        }
        fs::create_directory(staging);
        writeFiles(staging, path, files, progress);
        fs::rename(staging, target);
    } catch (const fs::filesystem_error& error) {
        fs::remove_all(staging, ignored);
        fail("cannot write {}: {}", path, error.code().message());
    } catch (...) {
        fs::remove_all(staging, ignored);
        throw;
    }
}

SaveReport writePackage(const std::string& path, FileKind kind, const std::vector<NamedFile>& files,
                        const Progress& progress) {
    SaveReport report;
    if (kind == FileKind::PackageZip) {
        ZipWriter writer;
        for (const NamedFile& file : files) {
            writer.add(file.name, file.pieces);
        }
        writer.write(path, progress);
        return report;
    }
    if (std::error_code unreadable;
        fs::is_directory(targetOf(path), unreadable) && !fs::is_empty(targetOf(path), unreadable)) {
        std::vector<std::string> left = Package(targetOf(path).string()).files();
        std::erase_if(left, [&](const std::string& file) {
            return std::ranges::count(files, file, &NamedFile::name) > 0;
        });
        if (!left.empty()) {
            report.notes.push_back(
                fmt::format("The folder keeps {} of the package that was there, such as {}.",
                            counted(std::ssize(left), "file"), left.front()));
        }
    }
    writeFolder(path, files, progress);
    return report;
}

} // namespace circlet::formats
