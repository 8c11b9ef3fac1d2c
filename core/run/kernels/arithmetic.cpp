#include "core/run/kernels/arithmetic.h"

#include "core/model/quantization.h"

#include <algorithm>
#include <limits>

namespace circlet::run {

std::optional<Bounds<float>> clampOf(Activation activation) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    switch (activation) {
    case Activation::NONE: return {{-infinity, infinity}};
    case Activation::RELU: return {{0, infinity}};
    case Activation::RELU_N1_TO_1: return {{-1, 1}};
    case Activation::RELU6: return {{0, 6}};
    default: return std::nullopt;
    }
}

std::optional<Bounds<std::int64_t>> storedClampOf(Activation activation, const Value& output) {
    const auto real = clampOf(activation);
    if (!real) {
        return std::nullopt;
    }
    const IntegerRange range = rangeOf(output.type());
    const auto stored = [&](float bound) {
        const double steps = Grid{output.scale(), output.zeroPoint()}.storedOf(bound, output.type());
        if (!(steps > static_cast<double>(range.minimum))) {
            return range.minimum;
        }
        return steps < static_cast<double>(range.maximum) ? static_cast<std::int64_t>(steps) : range.maximum;
    };
    const std::int64_t lowest = stored(real->lowest);
    return {{lowest, std::max(lowest, stored(real->highest))}};
}

double activate(Activation activation, double value) {
    if (const auto bounds = clampOf(activation)) {
        return std::clamp<double>(value, bounds->lowest, bounds->highest);
    }
    if (activation == Activation::TANH) {
        return std::tanh(value);
    }
    if (activation == Activation::SIGN_BIT) {
        return std::signbit(value) ? 1 : 0;
    }
    fail("there is no activation {}", nameOf(activation));
}

void activate(Activation activation, Value& value) {
    if (activation == Activation::NONE) {
        return;
    }
    const auto bounds = clampOf(activation);
    visitNumbers(value, [&]<class T>(T) {
        for (T& element : value.values<T>()) {
            const auto before = static_cast<double>(element);
            const double after = bounds ? std::clamp<double>(before, bounds->lowest, bounds->highest)
                                        : activate(activation, before);
            // Large integers would not survive the way through a double.
            if (after != before) {
                element = static_cast<T>(after);
            }
        }
    });
}

} // namespace circlet::run
