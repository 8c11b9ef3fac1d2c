#include "core/formats/json/base64.h"

#include "core/base/error.h"

#include <nettle/base64.h>

namespace circlet::formats {

std::string toBase64(std::string_view bytes) {
    std::string text(BASE64_ENCODE_RAW_LENGTH(bytes.size()), '=');
    base64_encode_raw(text.data(), bytes.size(), reinterpret_cast<const std::uint8_t*>(bytes.data()));
    return text;
}

std::string fromBase64(std::string_view text) {
    text = text.substr(0, text.find_last_not_of('=') + 1);
    std::string bytes(BASE64_DECODE_LENGTH(text.size()), '\0');
    std::size_t length = 0;
    base64_decode_ctx decoder{};
    base64_decode_init(&decoder);
    if (base64_decode_update(&decoder, &length, reinterpret_cast<std::uint8_t*>(bytes.data()), text.size(),
                             text.data()) == 0) {
        fail("it holds a character that is not a base64 digit");
    }
    // One digit alone holds six bits.
    if (decoder.bits == 6) {
        fail("its base64 text ends in the middle of a byte");
    }
    bytes.resize(length);
    return bytes;
}

} // namespace circlet::formats
