#include "core/run/kernels/fixed_point.h"

#include <gemmlowp/fixedpoint/fixedpoint.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

namespace circlet::run {
namespace {

template <int IntegerBits>
std::int16_t tanhOf(std::int16_t value) {
    return gemmlowp::tanh(gemmlowp::FixedPoint<std::int16_t, IntegerBits>::FromRaw(value)).raw();
}

} // namespace

Multiplier::Multiplier(double factor) {
    if (factor >= 0x1p-32 && factor < 0x1p30) {
        fraction_ = std::llround(std::frexp(factor, &power_) * 0x1p31);
        if (fraction_ > INT32_MAX) {
            fraction_ /= 2;
            ++power_;
        }
    }
}

/// Powers of 4 bring the value between 1/4 and 1, where five of Newton's steps from 1 find the root.
Multiplier Multiplier::inverseRoot(std::int32_t value) {
    if (value <= 1) {
        return {INT32_MAX, 0};
    }
    const int fours = (static_cast<int>(std::bit_width(static_cast<std::uint32_t>(value))) - 28) >> 1;
    using Number = gemmlowp::FixedPoint<std::int32_t, 3>;
    const Number half = gemmlowp::SaturatingRoundingMultiplyByPOT<-1>(
        Number::FromRaw((fours > 0 ? value >> 2 * fours : value << -2 * fours) / 2));
    Number root = Number::One();
    for (int step = 0; step < 5; ++step) {
        root = gemmlowp::Rescale<3>(Number::FromDouble(1.5) * root -
                                    half * gemmlowp::Rescale<3>(root * root * root));
    }
    const std::int64_t fraction =
        (root * gemmlowp::FixedPoint<std::int32_t, 0>::FromDouble(std::numbers::sqrt2 / 2)).raw();
    const int power = -11 - fours;
    return {fraction << std::max(power, 0), std::min(power, 0)};
}

Multiplier Multiplier::dividedBy(std::int64_t count) const {
    const int bits =
        std::min({static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))) - 1, 32, 31 + power_});
    return {(fraction_ << bits) / count, power_ - bits};
}

std::int16_t fixedLogistic(std::int16_t value) {
    return gemmlowp::logistic(gemmlowp::FixedPoint<std::int16_t, 3>::FromRaw(value)).raw();
}

std::int16_t fixedTanh(std::int16_t value, int integerBits) {
    constexpr std::array byBits{tanhOf<0>, tanhOf<1>, tanhOf<2>, tanhOf<3>, tanhOf<4>, tanhOf<5>, tanhOf<6>};
    static_assert(byBits.size() == mostTanhIntegerBits + 1);
    return byBits.at(static_cast<std::size_t>(integerBits))(value);
}

} // namespace circlet::run
