// Arrays in files: NumPy's .npy and .npz, and the .h5 test data of ONE. Failures to read are `FileError`s.
#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"
#include "core/model/array.h"

namespace [[gnu::visibility("default")]] circlet {

struct NamedArray {
    std::string name;
    Array array;
};

enum class ArrayFileKind : std::uint8_t { Npy, Npz, Hdf5, Other };

/// By content.
ArrayFileKind detectArrayFileKind(const std::string& path);

/// Either byte order, C or Fortran order. Byte and Unicode strings become STRING; pickles are refused.
Array readNpy(const std::string& path);
/// Messages call it `name`.
Array readNpy(const Bytes& content, const std::string& name);
/// In the archive's order, named without ".npy". Entries may be compressed.
std::vector<NamedArray> readNpz(const std::string& path);

/// Each sample's arrays, named "0", "1", … in order. An nnpackage's test case (`value/INDEX`) is one sample;
/// calibration data (`value/SAMPLE/INDEX`) has many. Raw data comes as flat UINT8 arrays.
std::vector<std::vector<NamedArray>> readHdf5Samples(const std::string& path);

/// Any of the three kinds. A .npy gives one array with an empty name, and a .h5 its first sample.
std::vector<NamedArray> readArrays(const std::string& path);

/// Types that NumPy lacks are widened without loss: packed integers to 8 bits, the others to FLOAT32.
void writeNpy(const std::string& path, const Array& array);
void writeNpz(const std::string& path, const std::vector<NamedArray>& arrays, const Progress& progress = {});

} // namespace circlet
