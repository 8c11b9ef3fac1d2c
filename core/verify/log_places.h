// From the way in which a message names a place to that place in a model.
#pragma once

#include "core/verify/tool_log.h"

namespace circlet::verifier {

struct NamedPlace {
    /// An operator, a tensor, or the model itself.
    Place place;
    const LogClue* clue = nullptr;
};

/// Each once, the likeliest first. Empty if the model has nothing that fits.
std::vector<NamedPlace> placesNamedBy(const Model& model, const LogMessage& message);

} // namespace circlet::verifier
