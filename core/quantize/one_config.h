// The JSON file in which ONE's quantiser takes a precision for each layer (--quant_config).
#pragma once

#include "core/quantize/plan.h"

namespace circlet::quantizer {

struct OneConfig {
    /// Null if the file names none.
    const Scheme* scheme = nullptr;
    std::optional<bool> byChannel;
    std::unordered_map<OpId, Choice> layers;
};

/// Throws an `Error` that starts with `source` and names the place.
OneConfig parseOneConfig(const Model& model, std::string_view text, const std::string& source);

/// Names the layers as `floats` does. Throws for a scheme without activations. ONE has no float layers, so it
/// gives those 16 bits.
std::string oneConfigText(const Model& floats, const Plan& plan);

/// "channel" or "layer", as ONE calls them.
bool parseGranularity(std::string_view text);

} // namespace circlet::quantizer
