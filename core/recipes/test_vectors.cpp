#include "core/recipes/test_vectors.h"

#include "core/base/text.h"
#include "core/data/tensor_files.h"
#include "core/formats/hdf5.h"
#include "core/run/inputs.h"

#include <filesystem>

namespace circlet {
namespace {

using namespace formats;

Package packageAt(const std::string& path) {
    const std::optional<std::string> folder = packageFolderOf(path);
    return folder ? Package(*folder) : Package(ZipArchive::open(path));
}

} // namespace

std::vector<NamedFile> makeTestVectors(const Model& model, const VectorSource& source,
                                       const Progress& progress) {
    const EntryPoint entry = EntryPoint::ofSubgraph(model);
    const std::vector<Array> inputs = source.files.empty() ? randomInputs(model, entry, source.seed)
                                                           : readInputs(model, entry, source.files);
    // The fast kernels round differently from one processor to the next.
    const RunResult run = checkedRun(model, entry, inputs, {.referenceKernels = true, .progress = progress});
    return {textFile(std::string(testInputPath), hdf5Content(inputs)),
            textFile(std::string(testOutputPath), hdf5Content(run.outputs))};
}

bool isPackage(const std::string& path) {
    try {
        const FileKind kind = detectFileKind(path);
        return kind == FileKind::PackageFolder || kind == FileKind::PackageZip;
    } catch (const FileError&) {
        return false;
    }
}

bool hasTestVectors(const std::string& path) {
    const std::vector<std::string> files =
        isPackage(path) ? packageAt(path).files() : std::vector<std::string>();
    return std::ranges::count(files, testInputPath) > 0 && std::ranges::count(files, testOutputPath) > 0;
}

UnpackedVectors::UnpackedVectors(const std::string& package)
    : folder_((std::filesystem::temp_directory_path() / "circlet-vectors-XXXXXX").string()) {
    if (!hasTestVectors(package)) {
        fail<FileError>("{} holds no test vectors, which would be {} and {}", printable(package),
                        testInputPath, testOutputPath);
    }
    const Package opened = packageAt(package);
    const std::vector<NamedFile> files{{"input.h5", {opened.read(std::string(testInputPath))}},
                                       {"expected.h5", {opened.read(std::string(testOutputPath))}}};
    if (mkdtemp(folder_.data()) == nullptr) {
        fail("cannot make a temporary folder for the test vectors of {}", printable(package));
    }
    writeFolder(folder_, files, {});
}

UnpackedVectors::~UnpackedVectors() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

} // namespace circlet
