#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace [[gnu::visibility("default")]] circlet {

using ByteSpan = std::span<const std::uint8_t>;

inline ByteSpan asBytes(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view asText(ByteSpan bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Bytes in memory, shared between copies until one is written. Aligned for any element type, and
/// followed by `padding` readable bytes, since XNNPACK reads past its inputs.
class Block {
public:
    static constexpr std::size_t padding = 16;

    Block() = default;
    /// These throw an `Error` when the memory cannot be had.
    static Block zeroed(std::size_t size);
    static Block uninitialized(std::size_t size);
    static Block copyOf(ByteSpan bytes);

    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    const std::uint8_t* data() const { return data_.get(); }
    ByteSpan bytes() const { return {data(), size_}; }
    /// Copies first if the bytes are shared.
    std::span<std::uint8_t> mutableBytes();

    bool operator==(const Block& other) const;

private:
    std::shared_ptr<std::uint8_t> data_;
    std::size_t size_ = 0;
};

/// Equality under which NaN equals itself and 0 differs from -0.
bool sameBits(std::span<const float> a, std::span<const float> b);

std::uint64_t hashBytes(ByteSpan bytes, std::uint64_t seed = 0);

} // namespace circlet
