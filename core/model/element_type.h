// Facts about element types.
#pragma once

#include "core/schema/schema.h"

#include <type_traits>

namespace [[gnu::visibility("default")]] circlet {

/// Bytes of one element; 0 for the types that are packed, blocked, of varying length or unknown.
std::size_t elementSize(TensorType type);
/// Bytes of `count` dense elements, packed and GGML types included. Nothing for strings, for types
/// without defined bytes, for a count that does not fill whole GGML blocks, and on overflow.
std::optional<std::int64_t> storageSize(TensorType type, std::int64_t count);

/// Of 8 to 64 bits.
bool isFloat(TensorType type);
/// Of 2 to 64 bits; not BOOL.
bool isInteger(TensorType type);
bool isComplex(TensorType type);
bool isGgml(TensorType type);

struct IntegerRange {
    std::int64_t minimum = 0;
    /// UINT64's is cut to the largest std::int64_t.
    std::int64_t maximum = 0;
};
/// For the integer types and BOOL.
IntegerRange rangeOf(TensorType type);

/// "f32", "i8", "bool": for where room is short.
std::string shortName(TensorType type);

float halfToFloat(std::uint16_t bits);
float bfloatToFloat(std::uint16_t bits);
/// These round to nearest even.
std::uint16_t floatToHalf(float value);
std::uint16_t floatToBfloat(float value);

template <class T>
constexpr TensorType tensorTypeOf() {
    constexpr bool isSigned = std::is_signed_v<T>;
    if constexpr (std::is_same_v<T, bool>) {
        return TensorType::BOOL;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? TensorType::FLOAT32 : TensorType::FLOAT64;
    } else if constexpr (sizeof(T) == 1) {
        return isSigned ? TensorType::INT8 : TensorType::UINT8;
    } else if constexpr (sizeof(T) == 2) {
        return isSigned ? TensorType::INT16 : TensorType::UINT16;
    } else if constexpr (sizeof(T) == 4) {
        return isSigned ? TensorType::INT32 : TensorType::UINT32;
    } else {
        static_assert(std::is_integral_v<T> && sizeof(T) == 8);
        return isSigned ? TensorType::INT64 : TensorType::UINT64;
    }
}

} // namespace circlet
