// A mean and a deviation, and their algebra.
#pragma once

#include "core/edit/quantized/encoding.h"
#include "core/model/array.h"

namespace circlet::ports {

/// x ↦ (x - mean) / deviation. Each list has one value, or one for each channel. Deviations are positive.
struct Scaling {
    std::vector<double> mean{0};
    std::vector<double> deviation{1};

    static Scaling of(const std::vector<float>& mean, const std::vector<float>& deviation);

    std::size_t size() const { return std::max(mean.size(), deviation.size()); }
    double meanAt(std::size_t channel) const { return mean[channel % mean.size()]; }
    double deviationAt(std::size_t channel) const { return deviation[channel % deviation.size()]; }
    double apply(double x, std::size_t channel) const { return (x - meanAt(channel)) / deviationAt(channel); }

    /// These three ignore what the rounding of floats leaves when a scaling meets its inverse.
    bool shifts() const;
    bool scales() const;
    bool isIdentity() const { return !shifts() && !scales(); }

    /// This one first, and `next` on its result.
    Scaling then(const Scaling& next) const;
    Scaling inverse() const;
    /// For the channels in reverse order.
    Scaling reversed() const;
    /// Over all channels.
    quantized::Range apply(const quantized::Range& range) const;
    /// `axis` is that of the channels.
    Array apply(const Array& values, int axis) const;

    /// "mean 127.5 and deviation [58, 57, 57]"
    std::string text() const;

    bool operator==(const Scaling&) const = default;
};

std::vector<float> asFloats(const std::vector<double>& numbers);
/// As a script has them: "127.5" or "[1, 2, 3]".
std::string numbersText(const std::vector<double>& numbers);

} // namespace circlet::ports
