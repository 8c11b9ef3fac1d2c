// The fixed-point arithmetic of integer kernels, rounded at the same places as on a device.
#pragma once

#include <cstdint>

namespace circlet::run {

/// To the nearest, and halves away from zero.
inline std::int64_t roundedShift(std::int64_t value, int bits) {
    const std::int64_t half = std::int64_t{1} << bits >> 1;
    return value < 0 ? -((half - value) >> bits) : (value + half) >> bits;
}

/// A real factor, as a fraction of 31 bits times a power of two.
class Multiplier {
public:
    Multiplier() = default;
    /// A factor that is not from 2^-32 to 2^30 multiplies by 0.
    explicit Multiplier(double factor);
    /// 1 / sqrt(value), and 1 for a value below 1.
    static Multiplier inverseRoot(std::int32_t value);
    /// `count` must be positive.
    Multiplier dividedBy(std::int64_t count) const;

    /// It rounds twice: after the fraction and after the power. What leaves 32 bits wraps around.
    std::int64_t operator()(std::int64_t value) const { return roundedShift(timesFraction(value), shift()); }
    /// The same, but the second rounding takes halves upwards.
    std::int64_t withHalvesUp(std::int64_t value) const {
        return (timesFraction(value) + (std::int64_t{1} << shift() >> 1)) >> shift();
    }

private:
    int shift() const { return power_ > 0 ? 0 : -power_; }
    std::int64_t timesFraction(std::int64_t value) const {
        const auto raised =
            static_cast<std::int32_t>(static_cast<std::uint32_t>(value) << (power_ > 0 ? power_ : 0));
        return (raised * fraction_ + (1 << 30)) >> 31;
    }

    Multiplier(std::int64_t fraction, int power) : fraction_(fraction), power_(power) {}

    std::int64_t fraction_ = 0;
    int power_ = 0;
};

// These two give 15 fractional bits.
/// Of a number with 12 fractional bits.
std::int16_t fixedLogistic(std::int16_t value);
inline constexpr int mostTanhIntegerBits = 6;
std::int16_t fixedTanh(std::int16_t value, int integerBits);

} // namespace circlet::run
