#pragma once

#include "core/base/block.h"

#include <string>

namespace circlet {

/// An open regular file. It stays readable when its name is removed or replaced by a rename, and it
/// notices being overwritten in place. Safe to read from several threads. Failures are `FileError`s.
class InputFile {
public:
    static std::shared_ptr<const InputFile> open(const std::string& path);
    /// A new file without a name in the temporary folder, of which up to `size` bytes are written through the
    /// descriptor. Nobody else can change it.
    static std::shared_ptr<const InputFile> scratch(std::uint64_t size);
    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    const std::string& path() const { return path_; }
    std::uint64_t size() const { return size_; }
    int descriptor() const { return descriptor_; }

    /// Fills `into`, then does as `checkUnchanged`.
    void read(std::uint64_t offset, std::span<std::uint8_t> into) const;
    /// Whether size or modification time differ from when the file was opened.
    bool changed() const;
    void checkUnchanged() const;

private:
    InputFile(std::string path, int descriptor);

    std::string path_;
    int descriptor_;
    std::uint64_t size_ = 0;
    std::int64_t modified_ = 0;
    bool isScratch_ = false;
};

/// The whole of a file that is small enough to hold in memory.
std::string readFile(const std::string& path);

} // namespace circlet
