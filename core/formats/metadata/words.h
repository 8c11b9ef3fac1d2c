// Most metadata is a run of little-endian 32-bit words.
#pragma once

#include "core/base/error.h"
#include "core/model/model.h"

#include <cstring>

namespace circlet::formats {

/// Throws an `Error` at the end of the data.
class WordReader {
public:
    explicit WordReader(const Bytes& content) : block_(content.load()), rest_(asText(block_.bytes())) {}

    std::string_view take(std::size_t size) {
        if (size > rest_.size()) {
            fail("it ends early, after {} bytes", block_.size());
        }
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }
    std::uint32_t word() {
        std::uint32_t value = 0;
        std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
        return value;
    }
    /// A count, then that many words.
    std::vector<std::uint32_t> words() {
        std::vector<std::uint32_t> values;
        for (std::uint32_t left = word(); left > 0; --left) {
            values.push_back(word());
        }
        return values;
    }
    /// A length, then that many bytes.
    std::string_view text() { return take(word()); }
    void expectEnd() const {
        if (!rest_.empty()) {
            fail("{} bytes follow its last entry", rest_.size());
        }
    }

private:
    Block block_;
    std::string_view rest_;
};

class WordWriter {
public:
    void word(std::integral auto value) {
        const auto bits = static_cast<std::uint32_t>(value);
        content_.append(reinterpret_cast<const char*>(&bits), sizeof(bits));
    }
    void words(const std::vector<std::uint32_t>& values) {
        word(values.size());
        for (const std::uint32_t value : values) {
            word(value);
        }
    }
    void text(std::string_view value) {
        word(value.size());
        content_ += value;
    }
    Bytes bytes() const { return Bytes::copyOf(asBytes(content_)); }

private:
    std::string content_;
};

} // namespace circlet::formats
