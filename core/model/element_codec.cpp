#include "core/model/element_codec.h"

#include "core/base/error.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace circlet::detail {
namespace {

template <class T>
T loadAs(const std::uint8_t* bytes, std::int64_t index) {
    T value;
    std::memcpy(&value, bytes + index * sizeof(T), sizeof(T));
    return value;
}

template <class T, class From>
void storeAs(std::uint8_t* bytes, std::int64_t index, From value) {
    const auto converted = static_cast<T>(value);
    std::memcpy(bytes + index * sizeof(T), &converted, sizeof(T));
}

std::int64_t loadPacked(const std::uint8_t* bytes, std::int64_t index, int bits, bool isSigned) {
    const int value = bytes[index * bits / 8] >> (index * bits % 8) & ((1 << bits) - 1);
    return isSigned && value >= 1 << (bits - 1) ? value - (1 << bits) : value;
}

void storePacked(std::uint8_t* bytes, std::int64_t index, int bits, std::int64_t value) {
    const std::int64_t shift = index * bits % 8;
    const std::int64_t mask = ((std::int64_t{1} << bits) - 1) << shift;
    std::uint8_t& byte = bytes[index * bits / 8];
    byte = static_cast<std::uint8_t>((byte & ~mask) | (value << shift & mask));
}

double loadGgml(TensorType type, const std::uint8_t* bytes, std::int64_t index) {
    const Packing packing = packingOf(type);
    const std::uint8_t* block = bytes + index / packing.elements * packing.bytes;
    const std::int64_t at = index % packing.elements;
    const float scale = halfToFloat(loadAs<std::uint16_t>(block, 0));
    if (type == TensorType::GGML_Q8_0 || type == TensorType::GGML_Q8_1) {
        return scale * static_cast<float>(loadAs<std::int8_t>(block + packing.bytes - 32, at));
    }
    const std::uint8_t pair = block[packing.bytes - 16 + at % 16];
    const auto level = static_cast<float>(at < 16 ? pair & 15 : pair >> 4);
    return type == TensorType::GGML_Q4_0 ? scale * (level - 8)
                                         : scale * level + halfToFloat(loadAs<std::uint16_t>(block, 1));
}

double decodeFloat8(TensorType type, std::uint8_t bits) {
    if (type == TensorType::FLOAT8_E5M2) {
        return halfToFloat(static_cast<std::uint16_t>(bits << 8));
    }
    const int exponent = bits >> 3 & 15;
    const int fraction = bits & 7;
    const double magnitude =
        exponent == 0 ? std::ldexp(fraction, -9) : std::ldexp(8 + fraction, exponent - 10);
    return (bits & 0x7F) == 0x7F ? NAN : bits >= 0x80 ? -magnitude : magnitude;
}

/// Positive values grow with their bits, so the nearest is found by walking up.
std::uint8_t encodeFloat8(TensorType type, double value) {
    if (std::isnan(value)) {
        return 0x7F;
    }
    std::uint8_t bits = 0;
    for (; bits < 0x7E; ++bits) {
        const double middle = (decodeFloat8(type, bits) + decodeFloat8(type, bits + 1)) / 2;
        if (std::fabs(value) < middle || (std::fabs(value) == middle && bits % 2 == 0)) {
            break;
        }
    }
    return std::signbit(value) ? bits | 0x80 : bits;
}

void storeRounded(TensorType type, std::uint8_t* bytes, std::int64_t index, double value) {
    if (type == TensorType::UINT64 && value >= 0x1p63) {
        storeAs<std::uint64_t>(bytes, index,
                               value >= 0x1p64 ? UINT64_MAX : static_cast<std::uint64_t>(value));
    } else if (isInteger(type)) {
        const IntegerRange range = rangeOf(type);
        storeInteger(type, bytes, index,
                     std::clamp(truncateToInteger(std::round(value)), range.minimum, range.maximum));
    } else {
        fail("single values of type {} cannot be written", nameOf(type));
    }
}

} // namespace

std::int64_t truncateToInteger(double value) {
    if (std::isnan(value)) {
        return 0;
    }
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : static_cast<std::int64_t>(value);
}

std::int64_t loadInteger(TensorType type, const std::uint8_t* bytes, std::int64_t index) {
    switch (type) {
    case TensorType::BOOL: return bytes[index] != 0 ? 1 : 0;
    case TensorType::INT2: return loadPacked(bytes, index, 2, true);
    case TensorType::INT4: return loadPacked(bytes, index, 4, true);
    case TensorType::UINT4: return loadPacked(bytes, index, 4, false);
    case TensorType::INT8: return loadAs<std::int8_t>(bytes, index);
    case TensorType::UINT8: return bytes[index];
    case TensorType::INT16: return loadAs<std::int16_t>(bytes, index);
    case TensorType::UINT16: return loadAs<std::uint16_t>(bytes, index);
    case TensorType::INT32: return loadAs<std::int32_t>(bytes, index);
    case TensorType::UINT32: return loadAs<std::uint32_t>(bytes, index);
    case TensorType::INT64:
    case TensorType::UINT64: return loadAs<std::int64_t>(bytes, index);
    default: fail("values of type {} cannot be read as numbers", nameOf(type));
    }
}

void storeInteger(TensorType type, std::uint8_t* bytes, std::int64_t index, std::int64_t value) {
    switch (elementSize(type)) {
    case 0: return storePacked(bytes, index, type == TensorType::INT2 ? 2 : 4, value);
    case 1: return storeAs<std::uint8_t>(bytes, index, value);
    case 2: return storeAs<std::uint16_t>(bytes, index, value);
    case 4: return storeAs<std::uint32_t>(bytes, index, value);
    default: return storeAs<std::int64_t>(bytes, index, value);
    }
}

double loadReal(TensorType type, const std::uint8_t* bytes, std::int64_t index) {
    switch (type) {
    case TensorType::FLOAT32: return loadAs<float>(bytes, index);
    case TensorType::FLOAT64: return loadAs<double>(bytes, index);
    case TensorType::FLOAT16: return halfToFloat(loadAs<std::uint16_t>(bytes, index));
    case TensorType::BFLOAT16: return bfloatToFloat(loadAs<std::uint16_t>(bytes, index));
    case TensorType::FLOAT8_E4M3FN:
    case TensorType::FLOAT8_E5M2: return decodeFloat8(type, bytes[index]);
    case TensorType::COMPLEX64: return loadAs<float>(bytes, 2 * index);
    case TensorType::COMPLEX128: return loadAs<double>(bytes, 2 * index);
    case TensorType::UINT64: return static_cast<double>(loadAs<std::uint64_t>(bytes, index));
    case TensorType::GGML_Q4_0:
    case TensorType::GGML_Q4_1:
    case TensorType::GGML_Q8_0:
    case TensorType::GGML_Q8_1: return loadGgml(type, bytes, index);
    default: return static_cast<double>(loadInteger(type, bytes, index));
    }
}

void storeReal(TensorType type, std::uint8_t* bytes, std::int64_t index, double value) {
    switch (type) {
    case TensorType::FLOAT32: return storeAs<float>(bytes, index, value);
    case TensorType::FLOAT64: return storeAs<double>(bytes, index, value);
    case TensorType::FLOAT16:
        return storeAs<std::uint16_t>(bytes, index, floatToHalf(static_cast<float>(value)));
    case TensorType::BFLOAT16:
        return storeAs<std::uint16_t>(bytes, index, floatToBfloat(static_cast<float>(value)));
    case TensorType::FLOAT8_E4M3FN:
    case TensorType::FLOAT8_E5M2: return storeAs<std::uint8_t>(bytes, index, encodeFloat8(type, value));
    case TensorType::BOOL: return storeAs<std::uint8_t>(bytes, index, value != 0);
    case TensorType::COMPLEX64:
        storeAs<float>(bytes, 2 * index, value);
        return storeAs<float>(bytes, 2 * index + 1, 0);
    case TensorType::COMPLEX128:
        storeAs<double>(bytes, 2 * index, value);
        return storeAs<double>(bytes, 2 * index + 1, 0);
    default: return storeRounded(type, bytes, index, value);
    }
}

} // namespace circlet::detail
