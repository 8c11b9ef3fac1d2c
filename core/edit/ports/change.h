// Gives an input or an output another form, and keeps what the model computes.
#pragma once

#include "core/edit/boundary.h"
#include "core/edit/call.h"
#include "core/edit/quantized/encoding.h"

namespace circlet::ports {

/// What the port is to be. Whatever is left out stays, and asking for the same again changes nothing.
struct PortChange {
    std::optional<TensorType> type;
    /// The real values that an integer type is to hold.
    std::optional<quantized::Range> range;
    std::optional<std::vector<float>> mean;
    std::optional<std::vector<float>> deviation;
    /// Against the order that the channels had at first.
    std::optional<bool> reversed;
    std::optional<bool> channelsLast;
    /// The present layout, where it cannot be told from the model.
    std::optional<bool> wasChannelsLast;
    std::optional<std::string> name;
    std::optional<std::string> signatureName;
};

/// Throws an `Error` that goes on from the port's name: "holds no real values".
void changePort(EditCall& call, Side side, TensorId id, const PortChange& change);

} // namespace circlet::ports
