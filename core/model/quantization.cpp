#include "core/model/quantization.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/element_codec.h"

#include <limits>

namespace circlet {
namespace {

/// Old converters leave a rank-1 bias with its filter's quantized_dimension.
std::optional<int> channelAxisOf(const Quantization& quantization, const Shape& shape) {
    return shape.size() == 1 ? 0 : normalizedAxis(quantization.quantizedDimension, shape.size());
}

} // namespace

Grid Grid::of(const Quantization& quantization) {
    return {quantization.scale.at(0), quantization.zeroPoint.empty() ? 0 : quantization.zeroPoint[0]};
}

Grid Grid::covering(double lowest, double highest, TensorType type, bool symmetric) {
    const auto first = static_cast<double>(rangeOf(type).minimum);
    const auto last = static_cast<double>(rangeOf(type).maximum);
    const auto usable = [](double scale) {
        using Limits = std::numeric_limits<float>;
        return scale > 0 ? static_cast<float>(std::clamp<double>(scale, Limits::min(), Limits::max())) : 1;
    };
    lowest = std::min(lowest, 0.0);
    highest = std::max(highest, 0.0);
    if (symmetric) {
        const std::int64_t middle = first < 0 ? 0 : rangeOf(type).maximum / 2 + 1;
        return {usable(std::max(-lowest, highest) / (last - static_cast<double>(middle))), middle};
    }
    const float scale = usable((highest - lowest) / (last - first));
    return {scale, std::llround(std::clamp(first - lowest / scale, first, last))};
}

std::optional<std::string> ChannelGrids::whyUnfit(const Quantization& quantization, const Shape& shape) {
    const std::int64_t channels = std::ssize(quantization.scale);
    const std::int64_t zeroPoints = std::ssize(quantization.zeroPoint);
    const std::optional<int> axis = channelAxisOf(quantization, shape);
    if (channels == 0 || (channels > 1 && (!axis || shape[*axis] != channels))) {
        return fmt::format("{} along dimension {} do not fit the shape {}", counted(channels, "scale"),
                           quantization.quantizedDimension, formatShape(shape));
    }
    if (zeroPoints > 1 && zeroPoints != channels) {
        return fmt::format("there are {} for {}", counted(zeroPoints, "zero point"),
                           counted(channels, "scale"));
    }
    return std::nullopt;
}

ChannelGrids::ChannelGrids(const Quantization& quantization, const Shape& shape) {
    if (const std::optional<std::string> reason = whyUnfit(quantization, shape)) {
        fail("{}", *reason);
    }
    const std::vector<std::int64_t>& zeros = quantization.zeroPoint;
    for (const float scale : quantization.scale) {
        grids_.push_back({scale, zeros.empty() ? 0 : zeros[zeros.size() == 1 ? 0 : grids_.size()]});
    }
    if (grids_.size() > 1) {
        axis_ = channelAxisOf(quantization, shape);
        stride_ = std::max<std::int64_t>(stridesOf(shape)[axis_.value_or(0)], 1);
    }
}

Quantization accumulatorQuantization(const Quantization& input, const Quantization& weights) {
    Quantization quantization{.scale = weights.scale,
                              .zeroPoint = std::vector<std::int64_t>(weights.scale.size())};
    for (float& scale : quantization.scale) {
        scale *= input.scale.at(0);
    }
    return quantization;
}

Array dequantize(const Array& stored, const Quantization& quantization) {
    const ChannelGrids grids(quantization, stored.shape());
    Array result(TensorType::FLOAT32, stored.shape());
    const auto values = result.mutableValues<float>();
    for (std::int64_t i = 0; i < stored.size(); ++i) {
        values[i] = grids.at(i).realOf(stored.real(i));
    }
    return result;
}

Array quantize(const Array& real, TensorType type, const Quantization& quantization) {
    const ChannelGrids grids(quantization, real.shape());
    Block stored = Array(type, real.shape()).block();
    std::uint8_t* target = stored.mutableBytes().data();
    for (std::int64_t i = 0; i < real.size(); ++i) {
        detail::storeReal(type, target, i, grids.at(i).storedOf(real.real(i), type));
    }
    return {type, real.shape(), std::move(stored)};
}

} // namespace circlet
