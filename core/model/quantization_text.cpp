#include "core/model/quantization_text.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace circlet {
namespace {

std::string layoutOf(const Quantization& quantization) {
    using Kind = QuantizationDetails::Kind;
    const QuantizationDetails& details = quantization.details;
    switch (details.kind) {
    case Kind::Custom: return "custom quantisation";
    case Kind::Mx: return fmt::format("MX blocks along axis {}", details.axis);
    case Kind::Blockwise: return fmt::format("a scale for each block of {}", details.blockSize);
    case Kind::MultiAxis:
        return "scales along " + counted(std::ssize(details.quantizedDimensions), "axis", "axes");
    case Kind::None: break;
    }
    return quantization.scale.size() > 1 ? fmt::format("{} scales along axis {}", quantization.scale.size(),
                                                       quantization.quantizedDimension)
                                         : "";
}

std::string parametersOf(const Quantization& quantization) {
    const auto [finest, coarsest] = std::ranges::minmax(quantization.scale);
    const auto [first, last] = quantization.zeroPoint.empty() ? std::ranges::minmax_result<std::int64_t>{}
                                                              : std::ranges::minmax(quantization.zeroPoint);
    return fmt::format("scale {}, zero point {}",
                       finest < coarsest ? fmt::format("{:.3g} to {:.3g}", finest, coarsest)
                                         : formatNumber(finest),
                       first < last ? fmt::format("{} to {}", first, last) : std::to_string(first));
}

} // namespace

RealRange realRangeOf(const Grid& grid, TensorType type) {
    const IntegerRange stored = rangeOf(type);
    const double first = grid.realOf(static_cast<double>(stored.minimum));
    const double last = grid.realOf(static_cast<double>(stored.maximum));
    return {std::min(first, last), std::max(first, last)};
}

std::optional<RealRange> realRangeOf(const Tensor& tensor) {
    if (!tensor.isQuantized() || !isInteger(tensor.type) || elementSize(tensor.type) > 2 ||
        tensor.quantization->details.kind != QuantizationDetails::Kind::None ||
        ChannelGrids::whyUnfit(*tensor.quantization, tensor.shape)) {
        return std::nullopt;
    }
    const ChannelGrids grids(*tensor.quantization, tensor.shape);
    RealRange range = realRangeOf(grids[0], tensor.type);
    for (std::size_t channel = 1; channel < grids.size(); ++channel) {
        const RealRange own = realRangeOf(grids[channel], tensor.type);
        range = {std::min(range.lowest, own.lowest), std::max(range.highest, own.highest)};
    }
    return range;
}

std::string formatRange(const RealRange& range) {
    return fmt::format("{:.4g} to {:.4g}", range.lowest, range.highest);
}

QuantizationText describeQuantization(const Tensor& tensor) {
    if (!tensor.quantization) {
        return {};
    }
    const Quantization& quantization = *tensor.quantization;
    QuantizationText text{.layout = layoutOf(quantization),
                          .parameters = tensor.isQuantized() ? parametersOf(quantization) : ""};
    if (const std::optional<RealRange> range = realRangeOf(tensor)) {
        text.range = "real range " + formatRange(*range);
    } else if (!tensor.isQuantized() && !quantization.min.empty() && !quantization.max.empty()) {
        text.range = "recorded range " +
                     formatRange({std::ranges::min(quantization.min), std::ranges::max(quantization.max)});
    }
    return text;
}

std::string briefQuantization(const Tensor& tensor) {
    const QuantizationText text = describeQuantization(tensor);
    std::vector<std::string> parts{text.layout, text.parameters, text.range};
    std::erase(parts, "");
    return joined(parts, ", ");
}

} // namespace circlet
