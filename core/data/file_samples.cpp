// Data sets in which each sample is a file, a line that names files, or a group of ONE's .h5.
#include "core/base/encoding.h"
#include "core/base/text.h"
#include "core/data/picture.h"
#include "core/data/sample_source.h"
#include "core/data/text_lines.h"
#include "core/formats/files.h"
#include "core/formats/hdf5.h"
#include "core/formats/stored_array.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <numeric>
#include <set>

namespace circlet::data {
namespace {

namespace fs = std::filesystem;

bool endsIn(const std::string& path, std::initializer_list<std::string_view> endings) {
    return std::ranges::count(endings, lowercased(fs::path(path).extension().string())) != 0;
}

bool namesText(const std::string& path) {
    return endsIn(path, {".txt", ".lst", ".list", ".csv", ".tsv", ".json", ".md"});
}

bool namesOtherPicture(const std::string& path) {
    return endsIn(path, {".bmp", ".gif", ".webp", ".tif", ".tiff", ".heic", ".avif", ".ppm", ".pgm"});
}

bool isFile(const fs::path& path) {
    std::error_code error;
    return fs::is_regular_file(path, error);
}

Found readPicture(const std::string& path) {
    return {decodePicture(formats::wholeFile(path), path), true};
}

/// ONE puts the raw bytes of all inputs into one file, one after another.
ArrayFile readRawInputs(const std::string& path, const Ports& ports) {
    constexpr std::int64_t beyondAnyFile = std::int64_t{1} << 40;
    Shape sizes;
    for (const Tensor& input : ports.tensors) {
        sizes.push_back(std::min(storageSize(input.type, elementCount(input.shape).value_or(0)).value_or(0),
                                 beyondAnyFile));
    }
    const Bytes content = formats::wholeFile(path);
    if (const std::int64_t total = std::reduce(sizes.begin(), sizes.end());
        std::cmp_not_equal(content.size(), total)) {
        fail("{} holds {} of raw data, but a sample for the model needs {}", printable(path),
             counted(static_cast<std::int64_t>(content.size()), "byte"), formatCount(total));
    }
    ArrayFile parts{.path = path, .mayBeRaw = true};
    for (std::int64_t start = 0; const std::int64_t size : sizes) {
        parts.arrays.push_back({fmt::format("input_{}", parts.arrays.size()),
                                Array(TensorType::UINT8, {size},
                                      content.slice(std::exchange(start, start + size), size).load())});
    }
    return parts;
}

std::vector<Found> inputsIn(const ArrayFile& file, const Ports& ports) {
    std::vector<Found> inputs(ports.size());
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        inputs[index].array = file.valuesFor(ports, index);
    }
    return inputs;
}

/// From one file that holds them all.
std::vector<Found> readAllInputs(const std::string& path, const Ports& ports) {
    if (namesPicture(path) && ports.size() != 1) {
        fail("{} is one picture, but the model takes {}; a list can name a file for each", printable(path),
             counted(std::ssize(ports.tensors), "input"));
    }
    if (namesPicture(path)) {
        return {readPicture(path)};
    }
    // The size of a raw file can decide a dynamic dimension only if there is one input.
    const bool isOpen = ports.size() == 1 && !isStatic(ports.tensors.front().dims());
    const bool isRaw = detectArrayFileKind(path) == ArrayFileKind::Other;
    return inputsIn(isRaw && !isOpen ? readRawInputs(path, ports) : ArrayFile::read(path), ports);
}

/// Files below one folder. An .h5 among them stands for all its samples.
class FolderSamples : public SampleSource {
public:
    FolderSamples(fs::path folder, std::vector<std::string> files, Ports ports)
        : folder_(std::move(folder)), files_(std::move(files)), ports_(std::move(ports)) {
        for (std::size_t file = 0; file < files_.size(); ++file) {
            ends_.push_back(size() + (isHdf5(file) ? hdf5(file).size() : 1));
        }
        namesFiles = size() == files_.size();
        isSorted = namesFiles;
    }

    std::size_t size() const override { return ends_.empty() ? 0 : ends_.back(); }

    std::string name(std::size_t index) const override {
        const auto [file, within] = locate(index);
        if (!holdsSeveral(file)) {
            return files_[file];
        }
        return fmt::format("{}sample {}", files_.size() == 1 ? "" : files_[file] + ", ",
                           hdf5(file).number(within));
    }

    std::string place(std::size_t index) const override {
        const auto [file, within] = locate(index);
        return holdsSeveral(file) ? fmt::format("sample {} of {}", hdf5(file).number(within), pathOf(file))
                                  : pathOf(file);
    }

    std::vector<Found> read(std::size_t index) const override {
        const auto [file, within] = locate(index);
        return isHdf5(file) ? inputsIn({place(index), hdf5(file).read(within), true}, ports_)
                            : readAllInputs(pathOf(file), ports_);
    }

    std::optional<Array> labels(std::size_t index) const override {
        const std::string path = pathOf(locate(index).first);
        for (const StoredArray& array :
             endsIn(path, {".npz"}) ? openStoredArrays(path) : std::vector<StoredArray>()) {
            if (namesLabels(array.name) && std::ranges::count(ports_.names, array.name) == 0) {
                return array.whole();
            }
        }
        return std::nullopt;
    }

private:
    std::string pathOf(std::size_t file) const { return folder_ / files_[file]; }
    bool holdsSeveral(std::size_t file) const { return ends_[file] - (file == 0 ? 0 : ends_[file - 1]) > 1; }

    /// By its ending, so that a large folder is listed without opening its files.
    bool isHdf5(std::size_t file) const {
        return endsIn(files_[file], {".h5", ".hdf5"}) ||
               (files_.size() == 1 && detectArrayFileKind(pathOf(file)) == ArrayFileKind::Hdf5);
    }

    /// The file, and the sample within it.
    std::pair<std::size_t, std::size_t> locate(std::size_t index) const {
        const std::size_t file = std::ranges::upper_bound(ends_, index) - ends_.begin();
        return {file, index - (file == 0 ? 0 : ends_[file - 1])};
    }

    /// Only the last one stays open, since descriptors are few.
    Hdf5Samples hdf5(std::size_t file) const {
        const std::scoped_lock lock(mutex_);
        if (!open_ || open_->first != file) {
            open_ = {file, Hdf5Samples(pathOf(file))};
        }
        return open_->second;
    }

    fs::path folder_;
    std::vector<std::string> files_;
    /// How many samples lie in each file and those before it.
    std::vector<std::size_t> ends_;
    Ports ports_;
    mutable std::mutex mutex_;
    mutable std::optional<std::pair<std::size_t, Hdf5Samples>> open_;
};

/// Beside the list, or else from the working folder, where ONE looks.
std::string listedFile(const std::string& list, std::string_view name) {
    const fs::path beside = fs::path(list).parent_path() / name;
    return isFile(beside) ? beside.string() : std::string(name);
}

/// ONE's lists may have any ending, so one that begins with the name of a file counts too.
bool isList(const std::string& path) {
    const Bytes content = formats::wholeFile(path);
    const Block head = content.slice(0, std::min<std::uint64_t>(content.size(), 4096)).load();
    const std::string text = asUtf8(asText(head.bytes()));
    const std::string first = text.substr(0, text.find_first_of(" \t\r\n"));
    return namesText(path) || (first.find('\0') == std::string::npos && isFile(listedFile(path, first)));
}

/// Each line names one file for each input, or one for all.
class ListedSamples : public SampleSource {
public:
    ListedSamples(std::string path, Ports ports)
        : path_(std::move(path)), lines_(readTextLines(path_)), ports_(std::move(ports)) {
        namesFiles = true;
    }

    std::size_t size() const override { return lines_.size(); }
    std::string name(std::size_t index) const override { return lines_[index].text; }
    std::string place(std::size_t index) const override {
        return fmt::format("line {} of {}", lines_[index].number, path_);
    }
    std::optional<Array> labels(std::size_t /*index*/) const override { return std::nullopt; }

    std::vector<Found> read(std::size_t index) const override {
        std::string line = lines_[index].text;
        if (isFile(resolved(line))) {
            return readAllInputs(resolved(line), ports_);
        }
        std::ranges::replace(line, '\t', ' ');
        std::vector<std::string_view> names = split(line, ' ');
        std::erase(names, "");
        if (names.size() != ports_.size()) {
            fail<FileError>(
                "{}: {} is no file{}", printable(place(index)), inQuotes(elided(line, 120)),
                ports_.size() == 1 ? "" : fmt::format(", nor one for each of the {} inputs", ports_.size()));
        }
        std::vector<Found> inputs;
        for (const std::string_view name : names) {
            const std::string file = resolved(name);
            if (!isFile(file)) {
                fail<FileError>("{}: {} is no file", printable(place(index)), inQuotes(elided(name, 120)));
            }
            inputs.push_back(namesPicture(file)
                                 ? readPicture(file)
                                 : Found{ArrayFile::read(file).valuesFor(ports_, inputs.size(), true)});
        }
        return inputs;
    }

private:
    std::string resolved(std::string_view name) const { return listedFile(path_, name); }

    std::string path_;
    std::vector<TextLine> lines_;
    Ports ports_;
};

/// Relative to the folder, without hidden ones.
void listFiles(const fs::path& folder, const std::string& prefix, int depth,
               std::vector<std::string>& files) {
    std::error_code error;
    for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator();
         item.increment(error)) {
        const std::string name = item->path().filename();
        if (name.starts_with('.') || name == "__MACOSX") {
            continue;
        }
        if (std::error_code ignored; !item->is_directory(ignored)) {
            files.push_back(prefix + name);
        } else if (depth > 0) {
            listFiles(item->path(), prefix + name + '/', depth - 1, files);
        }
    }
    if (error) {
        fail<FileError>("cannot list {}: {}", printable(folder.string()), error.message());
    }
}

/// Beside arrays or pictures, the other files are notes and the like. Without any, they are raw samples.
std::vector<std::string> keepSamples(std::vector<std::string>& files) {
    const auto isArray = [](const std::string& name) {
        return endsIn(name, {".npy", ".npz", ".h5", ".hdf5"});
    };
    const bool hasArrays = std::ranges::any_of(files, isArray);
    const bool hasPictures = std::ranges::any_of(
        files, [](const std::string& name) { return namesPicture(name) || namesOtherPicture(name); });
    const auto others = std::ranges::partition(files, [&](const std::string& name) {
        return hasArrays ? isArray(name) : (hasPictures ? namesPicture(name) : !namesText(name));
    });
    std::vector<std::string> left(others.begin(), others.end());
    files.erase(others.begin(), others.end());
    std::erase_if(left, namesText);
    return left;
}

std::vector<std::string> subfoldersOf(const std::vector<std::string>& files) {
    std::set<std::string> names;
    for (const std::string& file : files) {
        if (file.find('/') == std::string::npos) {
            return {};
        }
        names.insert(file.substr(0, file.find('/')));
    }
    return {names.begin(), names.end()};
}

std::unique_ptr<SampleSource> folderSamples(const std::string& path, const Ports& ports) {
    constexpr int deepest = 3;
    std::vector<std::string> files;
    listFiles(path, "", deepest, files);
    const bool hasLabels = std::erase(files, "labels.npy") > 0;
    std::vector<std::string> left = keepSamples(files);
    const auto isBelow = [](const std::string& name) { return name.find('/') != std::string::npos; };
    if (!std::ranges::all_of(files, isBelow)) {
        std::ranges::copy_if(files, std::back_inserter(left), isBelow);
        std::erase_if(files, isBelow);
    }
    if (files.empty() && !left.empty()) {
        fail<FileError>("{} holds no samples: pictures must be PNG or JPEG, which {} is not", printable(path),
                        inQuotes(std::ranges::min(left)));
    }
    std::ranges::sort(files, [](const std::string& a, const std::string& b) {
        return ::strverscmp(a.c_str(), b.c_str()) < 0;
    });
    std::vector<std::string> subfolders = subfoldersOf(files);
    auto samples = std::make_unique<FolderSamples>(path, std::move(files), ports);
    samples->subfolders = std::move(subfolders);
    samples->labelFile = hasLabels ? fs::path(path) / "labels.npy" : "";
    if (!left.empty()) {
        samples->notes.push_back(
            fmt::format("Left out of the folder: {} of another kind or depth than its samples, such as {}.",
                        counted(std::ssize(left), "file"), inQuotes(std::ranges::min(left))));
    }
    return samples;
}

} // namespace

std::unique_ptr<SampleSource> fileSamples(const std::string& path, const Ports& ports) {
    if (std::error_code error; fs::is_directory(path, error)) {
        return folderSamples(path, ports);
    }
    if (namesOtherPicture(path)) {
        fail<FileError>("cannot read {}: pictures must be PNG or JPEG", printable(path));
    }
    if (isList(path)) {
        return std::make_unique<ListedSamples>(path, ports);
    }
    return std::make_unique<FolderSamples>(fs::path(path).parent_path(),
                                           std::vector<std::string>{fs::path(path).filename()}, ports);
}

} // namespace circlet::data
