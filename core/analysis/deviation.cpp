#include "core/analysis/deviation.h"

#include <algorithm>
#include <cmath>

namespace circlet {

std::vector<double> numbersOf(const Array& array) {
    if (!isComplex(array.type())) {
        return array.toDoubles();
    }
    const TensorType part = array.type() == TensorType::COMPLEX64 ? TensorType::FLOAT32 : TensorType::FLOAT64;
    return Array(part, {array.size() * 2}, array.block()).toDoubles();
}

void Deviation::add(const Array& expected, const Array& actual) {
    const bool hasStrings = expected.type() == TensorType::STRING || actual.type() == TensorType::STRING;
    if (expected.size() != actual.size() || hasStrings) {
        sizesDiffer_ = sizesDiffer_ || expected.size() != actual.size();
        if (expected.size() != actual.size() || expected.block() != actual.block()) {
            maxError_ = errorSquares_ = HUGE_VAL;
        }
        return;
    }
    const std::vector<double> wanted = numbersOf(expected);
    const std::vector<double> found = numbersOf(actual);
    if (wanted.size() != found.size()) {
        maxError_ = errorSquares_ = HUGE_VAL;
        return;
    }
    for (std::size_t i = 0; i < wanted.size(); ++i) {
        if (!std::isfinite(wanted[i]) || !std::isfinite(found[i])) {
            if (wanted[i] != found[i] && !(std::isnan(wanted[i]) && std::isnan(found[i]))) {
                maxError_ = errorSquares_ = HUGE_VAL;
            }
            continue;
        }
        const double error = std::abs(wanted[i] - found[i]);
        maxError_ = std::max(maxError_, error);
        magnitude_ = std::max(magnitude_, std::abs(wanted[i]));
        expectedSquares_ += wanted[i] * wanted[i];
        actualSquares_ += found[i] * found[i];
        products_ += wanted[i] * found[i];
        errorSquares_ += error * error;
    }
    // Doubles cannot tell large integers apart.
    if (maxError_ == 0 && isInteger(expected.type()) && expected.type() == actual.type() &&
        expected.block() != actual.block()) {
        maxError_ = 1;
    }
}

double Deviation::relativeError() const {
    return maxError_ == 0 ? 0 : maxError_ / magnitude_;
}

double Deviation::cosine() const {
    if (maxError_ == 0) {
        return 1;
    }
    const double lengths = std::sqrt(expectedSquares_) * std::sqrt(actualSquares_);
    return lengths > 0 && std::isfinite(lengths) && std::isfinite(maxError_) ? products_ / lengths : 0;
}

double Deviation::signalToNoise() const {
    if (errorSquares_ == 0 || std::isinf(errorSquares_)) {
        return errorSquares_ == 0 ? HUGE_VAL : -HUGE_VAL;
    }
    return 10 * std::log10(expectedSquares_ / errorSquares_);
}

} // namespace circlet
