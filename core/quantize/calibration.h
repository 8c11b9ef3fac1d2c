// The samples that a model is quantised for, and the way that they are run.
#pragma once

#include "core/data/data_set.h"

namespace circlet::quantizer {

struct Calibration {
    /// Empty for subgraph 0.
    std::string signature;
    Samples samples;
};

/// Samples are run in two lanes on every machine, so that sums, and with them the result, are the same on
/// all.
inline constexpr std::size_t laneCount = 2;
/// Calls `work` for each lane, side by side.
void inLanes(const std::function<void(std::size_t lane)>& work);
/// For the interpreter of one lane.
RunOptions laneOptions();

} // namespace circlet::quantizer
