#pragma once

#include "core/base/block.h"

namespace [[gnu::visibility("default")]] circlet {

class InputFile;

/// Bytes that never change, either in memory or still in a file. Cheap to copy.
/// Reading throws a `FileError` if the file has changed since it was opened.
class Bytes {
public:
    Bytes() = default;
    explicit Bytes(Block block);
    /// Throws if the range does not lie within the file.
    Bytes(std::shared_ptr<const InputFile> file, std::uint64_t offset, std::uint64_t size);
    static Bytes copyOf(ByteSpan bytes) { return Bytes(Block::copyOf(bytes)); }

    std::uint64_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    /// Free when the bytes are in memory; otherwise read afresh at each call.
    Block load() const;
    /// Throws if the range is out of bounds.
    void read(std::uint64_t offset, std::span<std::uint8_t> into) const;
    Bytes slice(std::uint64_t offset, std::uint64_t size) const;
    /// Of the content, wherever it lies.
    std::uint64_t hash() const;

    /// Null when the bytes are in memory.
    const std::shared_ptr<const InputFile>& file() const { return file_; }
    std::uint64_t fileOffset() const { return offset_; }

    /// Whether both are the same memory or the same range of one open file. Reads nothing.
    bool sharesStorageWith(const Bytes& other) const;
    /// Compares content, and reads it unless the storage is shared or the sizes differ.
    bool operator==(const Bytes& other) const;

private:
    Block block_;
    std::shared_ptr<const InputFile> file_;
    std::uint64_t offset_ = 0;
    std::uint64_t size_ = 0;
};

} // namespace circlet
