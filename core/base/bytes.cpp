#include "core/base/bytes.h"

#include "core/base/error.h"
#include "core/base/input_file.h"

#include <algorithm>

namespace circlet {
namespace {

constexpr std::uint64_t pieceSize = 1 << 20;

void checkRange(std::uint64_t offset, std::uint64_t size, std::uint64_t available) {
    if (offset > available || size > available - offset) {
        fail("{} bytes at offset {} lie outside the {} that there are", size, offset, available);
    }
}

/// Up to `pieceSize` bytes from `offset` on, so that large weights need no large memory.
ByteSpan pieceOf(const Bytes& bytes, std::uint64_t offset, Block& storage) {
    const std::uint64_t size = std::min(pieceSize, bytes.size() - offset);
    storage = bytes.file() ? bytes.slice(offset, size).load() : bytes.load();
    return storage.bytes().subspan(bytes.file() ? 0 : offset, size);
}

} // namespace

Bytes::Bytes(Block block) : block_(std::move(block)), size_(block_.size()) {}

Bytes::Bytes(std::shared_ptr<const InputFile> file, std::uint64_t offset, std::uint64_t size)
    : file_(std::move(file)), offset_(offset), size_(size) {
    checkRange(offset, size, file_->size());
}

Block Bytes::load() const {
    if (!file_) {
        return block_;
    }
    Block block = Block::uninitialized(size_);
    file_->read(offset_, block.mutableBytes());
    return block;
}

void Bytes::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
    checkRange(offset, into.size(), size_);
    if (file_) {
        file_->read(offset_ + offset, into);
    } else {
        std::copy_n(block_.data() + offset, into.size(), into.begin());
    }
}

Bytes Bytes::slice(std::uint64_t offset, std::uint64_t size) const {
    checkRange(offset, size, size_);
    if (file_) {
        return {file_, offset_ + offset, size};
    }
    return size == size_ ? *this : copyOf(block_.bytes().subspan(offset, size));
}

std::uint64_t Bytes::hash() const {
    std::uint64_t hash = 0;
    Block storage;
    for (std::uint64_t offset = 0; offset < size_; offset += pieceSize) {
        hash = hashBytes(pieceOf(*this, offset, storage), hash);
    }
    return hash;
}

bool Bytes::sharesStorageWith(const Bytes& other) const {
    return size_ == other.size_ && (size_ == 0 || (file_ == other.file_ && offset_ == other.offset_ &&
                                                   block_.data() == other.block_.data()));
}

bool Bytes::operator==(const Bytes& other) const {
    if (size_ != other.size_ || sharesStorageWith(other)) {
        return size_ == other.size_;
    }
    Block mine;
    Block theirs;
    for (std::uint64_t offset = 0; offset < size_; offset += pieceSize) {
        if (asText(pieceOf(*this, offset, mine)) != asText(pieceOf(other, offset, theirs))) {
            return false;
        }
    }
    return true;
}

} // namespace circlet
