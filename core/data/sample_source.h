// Where the samples of a data set come from. `Samples` fits them to the model.
#pragma once

#include "core/data/array_file.h"
#include "core/data/data_options.h"

namespace circlet::data {

/// One input of one sample.
struct Found {
    Array array;
    bool isPicture = false;
};

/// Everything may be called from several threads at once.
class SampleSource {
public:
    virtual ~SampleSource() = default;

    virtual std::size_t size() const = 0;
    /// Within the data set: "sample 17" or "cats/3.png".
    virtual std::string name(std::size_t index) const = 0;
    /// For messages: "sample 17 of test.npz" or "pets/cats/3.png".
    virtual std::string place(std::size_t index) const = 0;
    virtual std::vector<Found> read(std::size_t index) const = 0;
    /// Those that are stored with the sample.
    virtual std::optional<Array> labels(std::size_t index) const = 0;

    /// Whether `name` is the path of a file.
    bool namesFiles = false;
    /// Whether their order is our choice.
    bool isSorted = false;
    /// A file of labels that lies among the samples.
    std::string labelFile;
    /// Those that hold the samples, if all lie in one, in the order of the characters of their names.
    std::vector<std::string> subfolders;
    std::vector<std::string> notes;
};

/// A .npy or .npz whose arrays have samples along their first axis.
std::unique_ptr<SampleSource> stackedSamples(const std::string& path, const Ports& ports,
                                             bool keepsArraysWhole);
/// A folder of files, a list of them, ONE's .h5, or one picture or raw file.
std::unique_ptr<SampleSource> fileSamples(const std::string& path, const Ports& ports);

/// The input's shape for an array that lacks or adds dimensions of size 1, or else the array's own.
Shape shapeFor(const Tensor& input, const Shape& shape);

} // namespace circlet::data
