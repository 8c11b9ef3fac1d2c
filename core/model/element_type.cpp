#include "core/model/element_type.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/element_codec.h"

#include <fp16.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace circlet {
namespace {

enum class Family : std::uint8_t { Other, Float, Signed, Unsigned, Complex, Ggml };

struct TypeFacts {
    TensorType type;
    const char* shortName;
    Family family;
    detail::Packing packing;
};

constexpr std::array<TypeFacts, 25> typeFacts{{
    {TensorType::FLOAT32, "f32", Family::Float, {1, 4}},
    {TensorType::INT32, "i32", Family::Signed, {1, 4}},
    {TensorType::INT8, "i8", Family::Signed, {1, 1}},
    {TensorType::UINT8, "u8", Family::Unsigned, {1, 1}},
    {TensorType::INT64, "i64", Family::Signed, {1, 8}},
    {TensorType::BOOL, "bool", Family::Other, {1, 1}},
    {TensorType::INT16, "i16", Family::Signed, {1, 2}},
    {TensorType::FLOAT16, "f16", Family::Float, {1, 2}},
    {TensorType::BFLOAT16, "bf16", Family::Float, {1, 2}},
    {TensorType::FLOAT64, "f64", Family::Float, {1, 8}},
    {TensorType::UINT16, "u16", Family::Unsigned, {1, 2}},
    {TensorType::UINT32, "u32", Family::Unsigned, {1, 4}},
    {TensorType::UINT64, "u64", Family::Unsigned, {1, 8}},
    {TensorType::COMPLEX64, "c64", Family::Complex, {1, 8}},
    {TensorType::COMPLEX128, "c128", Family::Complex, {1, 16}},
    {TensorType::INT4, "i4", Family::Signed, {2, 1}},
    {TensorType::UINT4, "u4", Family::Unsigned, {2, 1}},
    {TensorType::INT2, "i2", Family::Signed, {4, 1}},
    {TensorType::FLOAT8_E4M3FN, "f8e4m3", Family::Float, {1, 1}},
    {TensorType::FLOAT8_E5M2, "f8e5m2", Family::Float, {1, 1}},
    {TensorType::GGML_Q4_0, "q4_0", Family::Ggml, {32, 18}},
    {TensorType::GGML_Q4_1, "q4_1", Family::Ggml, {32, 20}},
    {TensorType::GGML_Q8_0, "q8_0", Family::Ggml, {32, 34}},
    {TensorType::GGML_Q8_1, "q8_1", Family::Ggml, {32, 36}},
    {TensorType::STRING, "str", Family::Other, {0, 0}},
}};

const TypeFacts& factsOf(TensorType type) {
    static constexpr TypeFacts unknown{TensorType::VARIANT, nullptr, Family::Other, {0, 0}};
    const auto* found = std::ranges::find(typeFacts, type, &TypeFacts::type);
    return found != typeFacts.end() ? *found : unknown;
}

} // namespace

detail::Packing detail::packingOf(TensorType type) {
    return factsOf(type).packing;
}

std::size_t elementSize(TensorType type) {
    const detail::Packing packing = detail::packingOf(type);
    return packing.elements == 1 ? packing.bytes : 0;
}

std::optional<std::int64_t> storageSize(TensorType type, std::int64_t count) {
    const detail::Packing packing = detail::packingOf(type);
    if (packing.elements == 0 || count < 0 || (isGgml(type) && count % packing.elements != 0)) {
        return std::nullopt;
    }
    return checkedMultiply(divideRoundingUp(count, packing.elements), packing.bytes);
}

bool isFloat(TensorType type) {
    return factsOf(type).family == Family::Float;
}

bool isInteger(TensorType type) {
    const Family family = factsOf(type).family;
    return family == Family::Signed || family == Family::Unsigned;
}

bool isComplex(TensorType type) {
    return factsOf(type).family == Family::Complex;
}

bool isGgml(TensorType type) {
    return factsOf(type).family == Family::Ggml;
}

IntegerRange rangeOf(TensorType type) {
    if (!isInteger(type)) {
        return {0, type == TensorType::BOOL ? 1 : 0};
    }
    const TypeFacts& facts = factsOf(type);
    const bool isSigned = facts.family == Family::Signed;
    const std::int64_t bits = facts.packing.bytes * 8 / facts.packing.elements - (isSigned ? 1 : 0);
    const std::int64_t maximum = bits >= 63 ? INT64_MAX : (std::int64_t{1} << bits) - 1;
    return {isSigned ? -maximum - 1 : 0, maximum};
}

std::string shortName(TensorType type) {
    const char* name = factsOf(type).shortName;
    return name != nullptr ? name : lowercased(nameOf(type));
}

float halfToFloat(std::uint16_t bits) {
    return fp16_ieee_to_fp32_value(bits);
}

std::uint16_t floatToHalf(float value) {
    return fp16_ieee_from_fp32_value(value);
}

float bfloatToFloat(std::uint16_t bits) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits) << 16);
}

std::uint16_t floatToBfloat(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return static_cast<std::uint16_t>(std::isnan(value) ? bits >> 16 | 0x40
                                                        : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

} // namespace circlet
