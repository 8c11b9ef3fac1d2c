// Models that we generate, for the start screen, the tests and the benchmark. Their weights are seeded
// random numbers, so they run but recognise nothing.
#pragma once

#include "core/model/model.h"

namespace circlet {

struct MobileNetOptions {
    double width = 1.0;
    std::int64_t resolution = 224;
    std::int64_t classes = 1000;
    /// INT8 throughout, with per-channel weights.
    bool quantized = false;
};
Model sampleMobileNet(const MobileNetOptions& options = {});

/// A small image decoder with three mistakes that converters make, each of which has a fix.
Model sampleBrokenModel();

/// A decoder-only transformer of at least this many operators, in layers that are alike, named
/// "layers/3/attention/…", and that all read one mask and one pair of rotation tables.
Model sampleTransformer(std::int64_t operatorCount);

} // namespace circlet
