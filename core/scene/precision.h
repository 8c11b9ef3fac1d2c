// Which operators compute in float, and which on quantised integers.
#pragma once

#include "core/model/model.h"

namespace circlet::scene {

struct Arithmetic {
    enum class Kind : std::uint8_t {
        Float,
        /// Float, on quantised weights.
        Hybrid,
        /// A QUANTIZE, DEQUANTIZE or CAST with float on one side.
        Conversion,
        Quantized,
        /// Indices, shapes, truth values, strings.
        Other,
    };

    Kind kind = Kind::Other;
    /// Of the values that it computes on; FLOAT32 for a conversion.
    TensorType type = TensorType::FLOAT32;

    bool isFloat() const { return kind == Kind::Float || kind == Kind::Hybrid; }
    auto operator<=>(const Arithmetic&) const = default;
};

Arithmetic arithmeticOf(const Model& model, OpId id);

/// Of all subgraphs.
struct Precision {
    std::vector<OpId> floats;
    std::int64_t conversions = 0;
    std::int64_t quantized = 0;

    /// The model is mostly quantised, so what is left in float is worth a mark.
    bool floatsStandOut() const { return quantized > std::ssize(floats); }
};

Precision precisionOf(const Model& model);

} // namespace circlet::scene
