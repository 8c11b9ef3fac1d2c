// Evens out the ranges of the channels that share one scale, by moving factors between neighbouring layers.
#pragma once

#include "core/quantize/channel_links.h"
#include "core/quantize/observation.h"

namespace circlet::quantizer {

struct Equalized {
    Model model;
    /// As the new model would give it.
    Observation observation;
    /// The tensors whose channels got other factors than 1.
    std::size_t tensorCount = 0;
};

/// A channel's new range is in proportion to its effect on the next layers, raised to `balance`. So 0 gives
/// all one range, which suits the activations, and 1 evens out the weights that read them. The observation
/// must have its channels.
Equalized equalized(const Model& model, const ChannelLinks& links, const Observation& observation,
                    double balance);

} // namespace circlet::quantizer
