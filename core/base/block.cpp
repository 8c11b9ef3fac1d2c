#include "core/base/block.h"

#include "core/base/error.h"
#include "core/base/sharing.h"
#include "core/base/text.h"

#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace circlet {
namespace {

std::shared_ptr<std::uint8_t> allocateBlock(std::size_t size, bool zeroed) {
    void* memory = nullptr;
    if (size <= PTRDIFF_MAX - Block::padding) {
        // calloc gets untouched pages, so a large block of zeros costs nothing until it is used.
        memory = zeroed ? std::calloc(size + Block::padding, 1) : std::malloc(size + Block::padding);
    }
    if (memory == nullptr) {
        fail("there is not enough memory for {}", formatBytes(size));
    }
    auto* bytes = static_cast<std::uint8_t*>(memory);
    std::memset(bytes + size, 0, Block::padding);
    return {bytes, std::free};
}

} // namespace

Block Block::zeroed(std::size_t size) {
    Block block;
    block.data_ = allocateBlock(size, true);
    block.size_ = size;
    return block;
}

Block Block::uninitialized(std::size_t size) {
    Block block;
    block.data_ = allocateBlock(size, false);
    block.size_ = size;
    return block;
}

Block Block::copyOf(ByteSpan bytes) {
    Block block = uninitialized(bytes.size());
    std::copy(bytes.begin(), bytes.end(), block.data_.get());
    return block;
}

std::span<std::uint8_t> Block::mutableBytes() {
    if (detail::isShared(data_)) {
        *this = copyOf(bytes());
    }
    return {data_.get(), size_};
}

bool Block::operator==(const Block& other) const {
    return size_ == other.size_ && (data_ == other.data_ || asText(bytes()) == asText(other.bytes()));
}

bool sameBits(std::span<const float> a, std::span<const float> b) {
    const auto x = std::as_bytes(a);
    const auto y = std::as_bytes(b);
    return std::equal(x.begin(), x.end(), y.begin(), y.end());
}

std::uint64_t hashBytes(ByteSpan bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

} // namespace circlet
