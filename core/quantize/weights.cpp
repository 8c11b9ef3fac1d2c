#include "core/quantize/weights.h"

#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/model/constants.h"
#include "core/model/large_constants.h"
#include "core/model/object.h"

namespace circlet::quantizer {
namespace {

constexpr std::int64_t pieceSize = 1 << 20;

/// Calls `visit(channel, values)` for each run of values that lie in one channel.
template <class Visit>
void forEachRun(std::span<const float> values, std::int64_t first, const Shape& shape,
                std::optional<int> axis, Visit visit) {
    const std::int64_t length = axis ? stridesOf(shape)[*axis] : INT64_MAX;
    for (std::int64_t at = 0; at < std::ssize(values);) {
        const std::int64_t count = std::min(length - (first + at) % length, std::ssize(values) - at);
        visit(axis ? (first + at) / length % shape[*axis] : 0, values.subspan(at, count));
        at += count;
    }
}

std::vector<Range> rangesAlong(const Model& model, TensorId id, std::optional<int> axis) {
    const Tensor& tensor = model.tensor(id);
    const std::int64_t size = elementCount(tensor.shape).value_or(0);
    std::vector<Range> ranges(axis ? tensor.shape[*axis] : 1);
    const std::int64_t step = tensor.sparsity ? size : pieceSize;
    for (std::int64_t first = 0; first < size; first += step) {
        const Array piece = readConstantRange(model, id, first, std::min(step, size - first));
        forEachRun(piece.values<float>(), first, tensor.shape, axis,
                   [&](std::int64_t channel, std::span<const float> run) {
                       float lowest = 0;
                       float highest = 0;
                       bool isSound = true;
                       for (const float value : run) {
                           isSound &= value <= std::numeric_limits<float>::max();
                           lowest = std::min(lowest, standsForMinusInfinity(value) ? 0 : value);
                           highest = std::max(highest, value);
                       }
                       if (!isSound) {
                           fail("the constant {} {} holds NaN or infinity, which no scale can cover",
                                objectName(model, Object::of(id)), inQuotes(tensor.name));
                       }
                       ranges[channel] = ranges[channel].united({lowest, highest});
                   });
    }
    return ranges;
}

/// Rounds as the scheme's own tool does, which decides the values that lie halfway.
class Rounder {
public:
    Rounder(const Grid& grid, TensorType type, bool isOnes)
        : inverse_(1 / grid.scale), highest_(static_cast<float>(rangeOf(type).maximum)),
          lowest_(static_cast<float>(rangeOf(type).minimum)), after_(static_cast<float>(grid.zeroPoint)) {
        if (type == TensorType::UINT8 && isOnes) {
            before_ = std::exchange(after_, 0) * grid.scale;
        } else if (grid.zeroPoint == 0 && lowest_ < 0) {
            lowest_ = -highest_;
        }
    }

    std::int32_t operator()(float real) const {
        const float steps = std::clamp((real + before_) * inverse_, lowest_ - after_, highest_ - after_);
        return static_cast<std::int32_t>(double{steps} + std::copysign(0.5, steps)) +
               static_cast<std::int32_t>(after_);
    }

private:
    float inverse_;
    float highest_;
    float lowest_;
    float after_;
    float before_ = 0;
};

template <class T>
Array roundedAs(std::span<const float> values, std::int64_t first, const Shape& shape,
                const ChannelGrids& grids, TensorType type, bool isOnes) {
    Array stored(tensorTypeOf<T>(), {std::ssize(values)});
    T* next = stored.mutableValues<T>().data();
    forEachRun(values, first, shape, grids.axis(), [&](std::int64_t channel, std::span<const float> run) {
        next =
            std::ranges::transform(run, next, [round = Rounder(grids[channel], type, isOnes)](float value) {
                return static_cast<T>(round(value));
            }).out;
    });
    return stored;
}

Array halvesOf(std::span<const float> values) {
    constexpr float greatest = 65504;
    Array stored(TensorType::FLOAT16, {std::ssize(values)});
    std::ranges::transform(values, stored.mutableValues<std::uint16_t>().begin(),
                           [=](float value) { return floatToHalf(std::clamp(value, -greatest, greatest)); });
    return stored;
}

} // namespace

Range rangeOfConstant(const Model& model, TensorId id) {
    return rangesAlong(model, id, {}).front();
}

Quantization weightQuantization(const Model& model, TensorId id, std::optional<int> axis, TensorType type,
                                const Scheme& scheme) {
    Quantization quantization{.quantizedDimension = axis.value_or(0)};
    for (const Range& range : rangesAlong(model, id, axis)) {
        const Grid grid = scheme.gridFor(range, type, type != TensorType::UINT8);
        quantization.scale.push_back(grid.scale);
        quantization.zeroPoint.push_back(grid.zeroPoint);
    }
    return quantization;
}

Quantization layerQuantization(const Model& model, OpId layer, const Plan& plan) {
    const TensorId weights = tensorInRole(model, layer, Role::Weights);
    const Choice& choice = plan.choices.at(layer);
    const std::optional<int> axis =
        normalizedAxis(findDefinition(model, layer)->quantization.weightAxis.value_or(0),
                       model.tensor(weights).shape.size());
    return weightQuantization(model, weights, choice.byChannel ? axis : std::nullopt,
                              plan.scheme->weightType(choice.precision), *plan.scheme);
}

Array correctedBias(const Model& model, OpId layer, const Plan& plan) {
    const TensorId id = tensorInRole(model, layer, Role::Bias);
    rangeOfConstant(model, id); // It throws on NaN.
    Array bias = readConstant(model, id);
    const Choice& choice = plan.choices.at(layer);
    const auto correction = plan.biasCorrections.find(layer);
    if (correction != plan.biasCorrections.end() && choice.byChannel &&
        elementSize(plan.scheme->weightType(choice.precision)) == 1) {
        const std::span<float> values = bias.mutableValues<float>();
        std::ranges::transform(values, correction->second, values.begin(), std::plus());
    }
    return bias;
}

Bytes storedBytes(const Model& model, TensorId id, TensorType type, const Quantization& quantization,
                  const Scheme& scheme) {
    const Tensor& tensor = model.tensor(id);
    const std::int64_t size = elementCount(tensor.shape).value_or(0);
    // Two INT4 values share a byte, so no piece may end between them.
    const std::int64_t together = type != TensorType::INT4 ? 1 : size % 2 == 0 ? 2 : size;
    const std::optional<ChannelGrids> grids =
        type == TensorType::FLOAT16 ? std::nullopt : std::optional(ChannelGrids(quantization, tensor.shape));
    const auto store = [&](const Array& rows, std::int64_t firstRow) {
        const std::span<const float> values = rows.values<float>();
        const auto rounded = [&]<class T>(T) {
            return roundedAs<T>(values, firstRow * together, tensor.shape, *grids, type, scheme.isOnes);
        };
        switch (type) {
        case TensorType::FLOAT16: return halvesOf(values);
        case TensorType::UINT8: return rounded(std::uint8_t{});
        case TensorType::INT16: return rounded(std::int16_t{});
        case TensorType::INT8: return rounded(std::int8_t{});
        default: return rounded(std::int8_t{}).converted(type);
        }
    };
    const Bytes source = tensor.sparsity ? Bytes(readConstant(model, id).block()) : model.data(id);
    return changedRows(source, TensorType::FLOAT32, {size / together, together}, store);
}

} // namespace circlet::quantizer
