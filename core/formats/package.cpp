#include "core/formats/package.h"

#include "core/base/text.h"
#include "core/formats/files.h"
#include "core/formats/foreign_files.h"
#include "core/formats/json/manifest.h"

#include <filesystem>

namespace circlet::formats {

namespace fs = std::filesystem;

std::optional<std::string> packageFolderOf(const std::string& path) {
    std::error_code missing;
    if (fs::is_directory(path, missing)) {
        return path;
    }
    if (fs::path(path).filename() == "MANIFEST" && fs::is_regular_file(path, missing)) {
        const fs::path folder = fs::absolute(path).lexically_normal().parent_path();
        if (folder.filename() == "metadata") {
            return folder.parent_path().string();
        }
    }
    return std::nullopt;
}

std::string containedPath(const std::string& file, const std::string& package) {
    const fs::path plain = fs::path(file).lexically_normal();
    if (plain.empty() || plain.is_absolute() || *plain.begin() == ".." ||
        file.find('\0') != std::string::npos) {
        fail<FileError>("{} names {}, which is not a path within the package", package, inQuotes(file));
    }
    return plain.string();
}

Package::Package(std::string folder) : path_(std::move(folder)) {
    std::error_code missing;
    if (!fs::exists(fs::path(path_) / manifestPath, missing)) {
        fail<FileError>("{} is {}", path_, describeForeignFolder(path_));
    }
    readManifest();
}

Package::Package(ZipArchive archive) : path_(archive.name()) {
    std::optional<std::string> shortest;
    for (const std::string& entry : archive.entries()) {
        const bool isManifest = entry == manifestPath || entry.ends_with(fmt::format("/{}", manifestPath));
        if (isManifest && (!shortest || entry.size() < shortest->size())) {
            shortest = entry;
        }
    }
    prefix_ = shortest ? shortest->substr(0, shortest->size() - manifestPath.size()) : "";
    archive_ = std::move(archive);
    readManifest();
}

void Package::readManifest() {
    constexpr std::uint64_t largestManifest = std::uint64_t{16} << 20;
    const std::string name = fmt::format("{} in {}", manifestPath, path_);
    const Bytes content = read(std::string(manifestPath), largestManifest);
    if (content.size() > largestManifest) {
        fail<FileError>("{} is over {}", name, formatBytes(largestManifest));
    }
    manifest_ = asText(content.load().bytes());
    for (const std::string& model : manifestModels(manifest_, name)) {
        models_.push_back(containedPath(model, name));
    }
}

std::size_t Package::choose(const std::string& name) const {
    const auto found = std::ranges::find(models_, name);
    if (found != models_.end()) {
        return found - models_.begin();
    }
    const std::int64_t position = name.empty() ? 0 : parseInteger(name).value_or(-1);
    if (position < 0 || std::cmp_greater_equal(position, models_.size())) {
        fail<FileError>("{} has no model {}; it has {}", path_, inQuotes(name),
                        printable(joined(models_, ", ")));
    }
    return position;
}

std::vector<std::string> Package::files() const {
    std::vector<std::string> found;
    if (archive_) {
        for (const std::string& entry : archive_->entries()) {
            if (entry.starts_with(prefix_) && !entry.ends_with('/')) {
                found.push_back(entry.substr(prefix_.size()));
            }
        }
        return found;
    }
    try {
        const auto options = fs::directory_options::follow_directory_symlink;
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path_, options)) {
            if (entry.is_regular_file()) {
                found.push_back(entry.path().lexically_relative(path_).string());
            }
        }
    } catch (const fs::filesystem_error& error) {
        fail<FileError>("cannot list the files of {}: {}", path_, error.code().message());
    }
    std::ranges::sort(found);
    return found;
}

Bytes Package::read(const std::string& file, std::uint64_t limit, std::uint64_t mostChecked) const {
    return archive_ ? archive_->read(prefix_ + file, limit, mostChecked)
                    : wholeFile((fs::path(path_) / file).string());
}

} // namespace circlet::formats
