// The inputs and the expected outputs that an nnpackage holds for a test.
#pragma once

#include "core/formats/package.h"
#include "core/model/array.h"

namespace circlet {

/// Where the inputs of test vectors come from: these files, or without any a seed.
struct VectorSource {
    std::vector<std::string> files;
    std::uint64_t seed = 0;
};

/// Runs the model on the reference kernels, and gives both files.
std::vector<formats::NamedFile> makeTestVectors(const Model& model, const VectorSource& source,
                                                const Progress& progress);

/// Whether the path is an nnpackage, and whether it is one with both files.
bool isPackage(const std::string& path);
bool hasTestVectors(const std::string& path);

/// A package's two files, in a temporary folder that goes when this does. Throws if it has none.
class UnpackedVectors {
public:
    explicit UnpackedVectors(const std::string& package);
    ~UnpackedVectors();
    UnpackedVectors(const UnpackedVectors&) = delete;
    UnpackedVectors& operator=(const UnpackedVectors&) = delete;

    std::string inputs() const { return folder_ + "/input.h5"; }
    std::string expected() const { return folder_ + "/expected.h5"; }

private:
    std::string folder_;
};

} // namespace circlet
