#include "core/formats/json/base64.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <array>

namespace circlet::formats {
namespace {

constexpr std::string_view base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

} // namespace

std::string toBase64(std::string_view bytes) {
    std::string text((bytes.size() + 2) / 3 * 4, '=');
    std::size_t length = 0;
    std::uint32_t bits = 0;
    int held = 0;
    for (const char byte : bytes) {
        bits = bits << 8 | static_cast<std::uint8_t>(byte);
        for (held += 8; held >= 6; held -= 6) {
            text[length++] = base64Digits[bits >> (held - 6) & 63];
        }
    }
    if (held > 0) {
        text[length] = base64Digits[bits << (6 - held) & 63];
    }
    return text;
}

std::string fromBase64(std::string_view text) {
    static constexpr auto values = [] {
        std::array<std::int8_t, 256> table{};
        table.fill(-1);
        for (std::int8_t value = 0; value < 64; ++value) {
            table[static_cast<std::uint8_t>(base64Digits[value])] = value;
        }
        return table;
    }();
    text = text.substr(0, text.find_last_not_of('=') + 1);
    if (text.size() % 4 == 1) {
        fail("its base64 text ends in the middle of a byte");
    }
    std::string bytes;
    bytes.reserve(text.size() / 4 * 3 + 2);
    std::uint32_t bits = 0;
    int held = 0;
    for (const char digit : text) {
        const std::int8_t value = values[static_cast<std::uint8_t>(digit)];
        if (value < 0) {
            fail("{} is not a base64 digit", inQuotes({&digit, 1}));
        }
        bits = bits << 6 | static_cast<std::uint32_t>(value);
        held += 6;
        if (held >= 8) {
            held -= 8;
            bytes += static_cast<char>(bits >> held);
        }
    }
    return bytes;
}

} // namespace circlet::formats
