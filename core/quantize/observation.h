// What the samples put into each float activation. None of it grows with the number of samples.
#pragma once

#include "core/quantize/calibration.h"
#include "core/quantize/plan.h"

namespace circlet::quantizer {

struct Seen {
    /// Without the values that stand for minus infinity.
    Range range{HUGE_VAL, -HUGE_VAL};
    bool hasMinusInfinity = false;
    std::int64_t valueCount = 0;

    /// The extremes of each entry of the last dimension.
    std::vector<float> channelLows;
    std::vector<float> channelHighs;
    /// Of the input of a layer: the sum of `summed` whole tensors of one shape.
    Array sum;
    std::int64_t summed = 0;

    /// The extremes of each run, or of evenly spread runs if there are thousands.
    std::vector<float> minima;
    std::vector<float> maxima;
};

using Observation = std::unordered_map<TensorId, Seen>;

/// Which members of `Seen` are filled besides the range.
enum class Detail : std::uint8_t { None, Channels, Runs };

/// For the even samples and for the odd ones. Throws, naming the sample and the place, at NaN and infinity.
std::array<Observation, laneCount> observe(const Model& model, std::span<const Calibration> data,
                                           Detail detail, const Progress& progress);
Observation merged(Observation a, const Observation& b);
/// The minima and maxima that ONE's record-minmax leaves in a file.
Observation recordedIn(const Model& model);

Ranges rangesOf(const Observation& observation);
/// As ONE takes them: this percentile of the runs' maxima, and its counterpart of their minima.
Ranges percentileRanges(const Observation& observation, double percentile);

} // namespace circlet::quantizer
