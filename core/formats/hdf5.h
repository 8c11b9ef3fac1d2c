#pragma once

#include "core/formats/npy.h"

namespace circlet {

/// What `readHdf5Samples` gives, one sample at a time. Copies share the open file, and may be used from any
/// thread. Failures are `FileError`s.
class Hdf5Samples {
public:
    explicit Hdf5Samples(const std::string& path);

    std::size_t size() const;
    /// The number that the file gives it.
    std::int64_t number(std::size_t index) const;
    std::vector<NamedArray> read(std::size_t index) const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// As onert writes a run's outputs: `value/0`, `value/1`, …, with BOOL as UINT8. Atomic.
void writeHdf5(const std::string& path, const std::vector<Array>& arrays);

/// The content of such a file.
std::string hdf5Content(const std::vector<Array>& arrays);

} // namespace circlet
