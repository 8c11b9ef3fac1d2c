// Arithmetic on numbers that come from a file and may be anything.
#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <optional>
#include <utility>

namespace circlet {

inline std::optional<std::int64_t> checkedAdd(std::int64_t a, std::int64_t b) {
    std::int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? std::nullopt : std::optional(sum);
}

inline std::optional<std::int64_t> checkedMultiply(std::int64_t a, std::int64_t b) {
    std::int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? std::nullopt : std::optional(product);
}

inline std::int64_t orOverflow(std::optional<std::int64_t> result) {
    if (!result) {
        fail("a size overflows 64 bits");
    }
    return *result;
}

/// Converts between integer types, and throws if the value does not fit.
template <class To, class From>
To narrow(From value) {
    if (!std::in_range<To>(value)) {
        fail("{} does not fit in {} bits", value, sizeof(To) * 8);
    }
    return static_cast<To>(value);
}

/// For a value that is not negative and a positive divisor.
template <class T>
constexpr T divideRoundingUp(T value, T divisor) {
    return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <class T>
constexpr T roundUp(T value, T multiple) {
    return divideRoundingUp(value, multiple) * multiple;
}

} // namespace circlet
