// Arrays that stay in their .npy or .npz file, and are read a few rows at a time.
#pragma once

#include "core/model/array.h"

#include <functional>

namespace circlet {

struct StoredArray {
    /// Empty for that of a .npy file.
    std::string name;
    TensorType type = TensorType::FLOAT32;
    Shape shape;
    /// So many elements from the first on, as a vector. Safe to call from several threads.
    std::function<Array(std::int64_t first, std::int64_t count)> elements;

    static StoredArray of(std::string name, const Array& array);
    Array whole() const;
};

/// Failures are `FileError`s. The rows of an array in Fortran order are scattered, so that is read whole, up
/// to 256 MiB.
std::vector<StoredArray> openStoredArrays(const std::string& path);

} // namespace circlet
