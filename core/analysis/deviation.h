// Figures for people. Whether values agree is decided in agreement.h.
#pragma once

#include "core/model/array.h"

namespace circlet {

/// Every number in the array: a complex element gives two.
std::vector<double> numbersOf(const Array& array);

/// How far some values lie from the expected ones. It adds up over several samples.
class Deviation {
public:
    /// Arrays of any types; quantised ones should be dequantised first. NaN equals NaN, and an infinity
    /// itself; against anything else they are an infinite error, and so is another number of elements.
    void add(const Array& expected, const Array& actual);

    double maxError() const { return maxError_; }
    /// The largest finite magnitude among the expected values.
    double magnitude() const { return magnitude_; }
    /// `maxError` over `magnitude`.
    double relativeError() const;
    /// 1 if both are all zeros, 0 if only one is.
    double cosine() const;
    /// In decibels; infinite for equal values.
    double signalToNoise() const;
    bool sizesDiffer() const { return sizesDiffer_; }

private:
    double maxError_ = 0;
    double magnitude_ = 0;
    double expectedSquares_ = 0;
    double actualSquares_ = 0;
    double products_ = 0;
    double errorSquares_ = 0;
    bool sizesDiffer_ = false;
};

} // namespace circlet
