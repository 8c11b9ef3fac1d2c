// How a tensor holds real values, and which ones it can hold.
#pragma once

#include "core/model/model.h"
#include "core/model/quantization.h"

namespace circlet::quantized {

struct Range {
    double lowest = 0;
    double highest = 0;

    double width() const { return highest - lowest; }
    Range united(const Range& other) const {
        return {std::min(lowest, other.lowest), std::max(highest, other.highest)};
    }
    /// "-1.33 to 4.59"
    std::string text() const;

    bool operator==(const Range&) const = default;
};

/// FLOAT32, or one of the integer types of activations with one grid.
struct Encoding {
    TensorType type = TensorType::FLOAT32;
    /// Means nothing for FLOAT32.
    Grid grid;

    /// The finest that kernels take for this range.
    static Encoding covering(const Range& range, TensorType type);

    bool isQuantized() const { return type != TensorType::FLOAT32; }
    /// These two are for quantised ones. A grid is moved to hold 0 exactly, so `covers` allows one step.
    Range range() const;
    bool covers(const Range& values) const;
    /// The same range in another type; between INT8 and UINT8, the very same values.
    Encoding as(TensorType other) const;
    void applyTo(Tensor& tensor) const;
    /// "INT8 with scale 0.5 and zero point -3"
    std::string text() const;

    bool operator==(const Encoding&) const = default;
};

/// A QUANTIZE or a DEQUANTIZE. False for none.
bool isConversion(const Model& model, OpId id);
/// INT8, UINT8 and INT16.
bool isActivationType(TensorType type);
/// Whether its integers stand for real values, by one scale or by several.
bool storesQuantized(const Tensor& tensor);
/// Nothing for other types, for several scales and for parameters that are wrong. They take any id.
std::optional<Encoding> encodingOf(const Model& model, TensorId id);
std::optional<Encoding> quantizedEncodingOf(const Model& model, TensorId id);

} // namespace circlet::quantized
