// nnpackage: a folder or a zip that holds models and a manifest that lists them.
#pragma once

#include "core/formats/model_file.h"
#include "core/formats/zip.h"

namespace circlet::formats {

inline constexpr std::string_view manifestPath = "metadata/MANIFEST";
/// Where ONE's test runner looks for a package's test vectors.
inline constexpr std::string_view testInputPath = "metadata/tc/input.h5";
inline constexpr std::string_view testOutputPath = "metadata/tc/expected.h5";

/// The folder that a path means, if it is a folder or the manifest in one.
std::optional<std::string> packageFolderOf(const std::string& path);

/// Failures to read are `FileError`s.
class Package {
public:
    explicit Package(std::string folder);
    explicit Package(ZipArchive archive);

    const std::string& path() const { return path_; }
    const std::optional<ZipArchive>& archive() const { return archive_; }
    /// A zip often holds the package in one folder: its name and a slash.
    const std::string& prefix() const { return prefix_; }
    const std::string& manifest() const { return manifest_; }
    const std::vector<std::string>& models() const { return models_; }

    /// The position of a model that is named by its path or position; 0 for an empty name.
    std::size_t choose(const std::string& name) const;
    /// Paths from the package's root.
    std::vector<std::string> files() const;
    /// The two limits hold only in a zip, as for `ZipArchive::read`.
    Bytes read(const std::string& file, std::uint64_t limit = UINT64_MAX,
               std::uint64_t mostChecked = UINT64_MAX) const;

private:
    void readManifest();

    std::string path_;
    std::optional<ZipArchive> archive_;
    std::string prefix_;
    std::string manifest_;
    std::vector<std::string> models_;
};

/// A path within a package in its plain form. Throws if it leads out of the package.
std::string containedPath(const std::string& file, const std::string& package);

struct PackageSave {
    const Model& model;
    /// The model's file.
    const std::vector<Bytes>& pieces;
    const std::string& path;
    FileKind kind;
    const Progress& progress;
};

void savePackage(const PackageSave& save, SaveReport& report);

struct NamedFile {
    /// From the root of its folder or package.
    std::string name;
    std::vector<Bytes> pieces;
};
NamedFile textFile(std::string name, std::string_view text);

/// A new folder appears whole or not at all. In one that exists, the files are replaced in their order.
void writeFolder(const std::string& path, const std::vector<NamedFile>& files, const Progress& progress);
/// `kind` is a zip or a folder. A folder that holds files must be a package.
SaveReport writePackage(const std::string& path, FileKind kind, const std::vector<NamedFile>& files,
                        const Progress& progress);

} // namespace circlet::formats
