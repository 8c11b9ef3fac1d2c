// The one place where real values become stored integers and back: real = scale * (stored - zero point).
// `quantize` and `dequantize` in constants.h do the same for whole arrays.
#pragma once

#include "core/model/element_type.h"
#include "core/model/parts.h"

#include <algorithm>
#include <cmath>

namespace circlet {

/// The real values that the integers of one channel stand for.
struct Grid {
    float scale = 1;
    std::int64_t zeroPoint = 0;

    /// Of the first channel. There must be a scale.
    static Grid of(const Quantization& quantization);
    /// The finest for an integer type that holds 0 and this range. A symmetric one has 0 in the middle
    /// and leaves the lowest number unused, as INT8 weights and everything of 16 bits or more must.
    static Grid covering(double lowest, double highest, TensorType type, bool symmetric);

    float realOf(double stored) const {
        return static_cast<float>(scale * (stored - static_cast<double>(zeroPoint)));
    }

    /// The nearest whole number, halves away from zero, not yet limited to the range of `type`. NaN counts
    /// as 0. It divides in float as TFLite's reference QUANTIZE does, which decides the halves, except for
    /// the types of biases, which have more digits than a float.
    double storedOf(double real, TensorType type) const {
        const bool isWide = type == TensorType::INT32 || type == TensorType::INT64;
        const double steps = isWide ? real / scale : static_cast<float>(real) / scale;
        // Unlike std::round, this is no library call.
        const double shifted = std::isnan(steps) ? 0 : steps + std::copysign(0.5, steps);
        return static_cast<double>(static_cast<std::int64_t>(std::clamp(shifted, -0x1p62, 0x1p62))) +
               static_cast<double>(zeroPoint);
    }

    Quantization quantization() const { return {.scale = {scale}, .zeroPoint = {zeroPoint}}; }

    bool operator==(const Grid&) const = default;
};

/// Which grid each element of a tensor has.
class ChannelGrids {
public:
    /// Throws, with the text of `whyUnfit`, unless the parameters fit the shape.
    ChannelGrids(const Quantization& quantization, const Shape& shape);
    static std::optional<std::string> whyUnfit(const Quantization& quantization, const Shape& shape);

    std::size_t size() const { return grids_.size(); }
    const Grid& operator[](std::size_t channel) const { return grids_[channel]; }
    /// The dimension along which they run, if there are several.
    std::optional<int> axis() const { return axis_; }
    std::size_t channelOf(std::int64_t element) const {
        return axis_ ? static_cast<std::size_t>(element / stride_) % grids_.size() : 0;
    }
    const Grid& at(std::int64_t element) const { return grids_[channelOf(element)]; }

private:
    std::vector<Grid> grids_;
    std::optional<int> axis_;
    std::int64_t stride_ = 1;
};

/// What kernels take a bias to have, whatever it says: the input's scale times each of the weights'.
Quantization accumulatorQuantization(const Quantization& input, const Quantization& weights);

} // namespace circlet
