// How a tensor's quantisation is worded, wherever the tensor is listed.
#pragma once

#include "core/model/quantization.h"

namespace circlet {

struct RealRange {
    double lowest = 0;
    double highest = 0;
};

/// What the lowest and the highest number of an integer type stand for.
RealRange realRangeOf(const Grid& grid, TensorType type);
/// Over all its channels. Nothing unless it has scales and integers of up to 16 bits: no bias comes near
/// the ends of its type.
std::optional<RealRange> realRangeOf(const Tensor& tensor);

/// "-65.5 to 62"
std::string formatRange(const RealRange& range);

/// Each part is empty where there is nothing to say.
struct QuantizationText {
    /// "32 scales along axis 0", or "blocks of 32".
    std::string layout;
    /// "scale 0.5, zero point 3", or "scale 0.001 to 0.02, zero point 0".
    std::string parameters;
    /// "real range -65.5 to 62"
    std::string range;
};

QuantizationText describeQuantization(const Tensor& tensor);
/// Those parts on one line; empty if the tensor is not quantised.
std::string briefQuantization(const Tensor& tensor);

} // namespace circlet
