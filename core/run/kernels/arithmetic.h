// Arithmetic that several families share.
#pragma once

#include "core/run/engine/kernel.h"

#include <array>
#include <cmath>

namespace circlet::run {

template <class T>
struct Bounds {
    T lowest;
    T highest;
};

/// Nothing for TANH, SIGN_BIT and unknown numbers, which are no clamps.
std::optional<Bounds<float>> clampOf(Activation activation);
/// The same in the stored numbers of a quantised output, within the range of its type.
std::optional<Bounds<std::int64_t>> storedClampOf(Activation activation, const Value& output);

/// Keeps NaN.
double activate(Activation activation, double value);
/// In place, on a value in the form of `Operands::Numbers`.
void activate(Activation activation, Value& value);

inline double logistic(double value) {
    return 1 / (1 + std::exp(-value));
}

/// Several partial sums let the compiler use vector instructions, and lose less precision too.
template <class T>
T dot(const T* a, const T* b, std::int64_t count) {
    constexpr std::int64_t laneCount = 4;
    std::array<T, laneCount> partial{};
    T* lanes = partial.data();
    std::int64_t i = 0;
    for (; i + laneCount <= count; i += laneCount) {
        for (std::int64_t lane = 0; lane < laneCount; ++lane) {
            lanes[lane] += a[i + lane] * b[i + lane];
        }
    }
    for (; i < count; ++i) {
        lanes[0] += a[i] * b[i];
    }
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

/// Integers wrap around, as they do on the devices.
template <class Operation>
struct Wrapping {
    template <class T>
    T operator()(T a, T b) const {
        using Operand = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        return static_cast<T>(Operation()(static_cast<Operand>(a), static_cast<Operand>(b)));
    }
};
inline constexpr Wrapping<std::plus<>> plus;
inline constexpr Wrapping<std::minus<>> minus;
inline constexpr Wrapping<std::multiplies<>> times;

// The extremes keep NaN.
inline constexpr auto larger = []<class T>(T a, T b) { return a > b || std::isnan(a) ? a : b; };
inline constexpr auto smaller = []<class T>(T a, T b) { return a < b || std::isnan(a) ? a : b; };

} // namespace circlet::run
