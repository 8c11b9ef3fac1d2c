#include "core/lower/quantized_values.h"

#include "core/builder/builder.h"
#include "core/builder/formula/functions.h"
#include "core/builder/formula/indexing.h"
#include "core/builder/formula/stored_weights.h"
#include "core/lower/session.h"

#include <algorithm>
#include <cmath>

namespace circlet::lower {
namespace {

using enum TensorType;

/// A scale or a zero point as FLOAT32, shaped to broadcast against `x`.
Value spreadOver(const Value& x, const Value& parameter, const Steps& steps) {
    const Value values = cast(parameter, FLOAT32);
    if (steps.blockSize > 0) {
        return slice(repeatEach(values, steps.axis, steps.blockSize), steps.axis, 0, sizeOf(x, steps.axis));
    }
    if (values.rank() != 1) {
        return values;
    }
    return values.dim(0) == 1 ? reshape(values, {}) : alongAxis(values, x.axis(steps.axis), x.rank());
}

/// Nothing unless the parameters are constants that Circle can hold. The dimension is left open.
std::optional<Quantization> constantSteps(const Steps& steps) {
    if (!steps.scale.isConstant() || (steps.zeroPoint && !steps.zeroPoint.isConstant())) {
        return std::nullopt;
    }
    Quantization made{.scale = steps.scale.values().toFloats()};
    made.zeroPoint = steps.zeroPoint ? steps.zeroPoint.values().toIntegers() : Shape{0};
    if (made.zeroPoint.size() == 1) {
        made.zeroPoint = Shape(made.scale.size(), made.zeroPoint[0]);
    }
    const bool fits = !made.scale.empty() && made.zeroPoint.size() == made.scale.size();
    return fits && std::ranges::all_of(made.scale, [](float scale) { return std::isfinite(scale); })
               ? std::optional(made)
               : std::nullopt;
}

bool isUsable(float scale) {
    return scale > 0 && std::isnormal(scale);
}

/// ONNX Runtime gives a block a negative scale where that uses the range better, and a block of zeros none.
void makeScalesPositive(Array& integers, Quantization& quantization) {
    const IntegerRange range = rangeOf(integers.type());
    const Quantization given = quantization;
    std::ranges::fill(quantization.scale, 1);
    const ChannelGrids channels(quantization, integers.shape());
    for (std::int64_t index = 0; index < integers.size(); ++index) {
        if (const std::size_t channel = channels.channelOf(index); !isUsable(given.scale[channel])) {
            integers.setInteger(index, isUsable(-given.scale[channel])
                                           ? range.minimum + range.maximum - integers.integer(index)
                                           : given.zeroPoint[channel]);
        }
    }
    for (std::size_t channel = 0; channel < given.scale.size(); ++channel) {
        const float scale = given.scale[channel];
        quantization.scale[channel] = isUsable(std::abs(scale)) ? std::abs(scale) : 1;
        if (isUsable(-scale)) {
            quantization.zeroPoint[channel] = range.minimum + range.maximum - given.zeroPoint[channel];
        }
    }
}

std::optional<Grid> soleGrid(const Steps& steps) {
    const std::optional<Quantization> all = constantSteps(steps);
    return all && all->scale.size() == 1 && isUsable(all->scale[0]) ? std::optional(Grid::of(*all))
                                                                    : std::nullopt;
}

/// The same real values in a signed type: each integer and zero point is lower by `shift`.
Array lowered(const Array& integers, std::int64_t shift, TensorType type, Quantization& quantization) {
    Array result(type, integers.shape());
    for (std::int64_t index = 0; index < integers.size(); ++index) {
        result.setInteger(index, integers.integer(index) - shift);
    }
    std::ranges::for_each(quantization.zeroPoint, [&](std::int64_t& zeroPoint) { zeroPoint -= shift; });
    return result;
}

} // namespace

Value QuantizedValues::quantize(const Value& x, const Steps& steps, TensorType type,
                                std::optional<IntegerRange> range) {
    const IntegerRange limits = range.value_or(rangeOf(type));
    Value rounded = emit(Opcode::ROUND, {x / spreadOver(x, steps.scale, steps)});
    rounded = steps.zeroPoint ? rounded + spreadOver(x, steps.zeroPoint, steps) : rounded;
    const Value integers = cast(
        clipped(rounded, static_cast<double>(limits.minimum), static_cast<double>(limits.maximum)), type);
    if (const std::optional<Grid> grid = soleGrid(steps); grid && !x.isConstant() && elementSize(type) <= 2) {
        addTwin(integers, x, *grid, limits);
    }
    return integers;
}

void QuantizedValues::addTwin(const Value& integers, const Value& reals, const Grid& grid,
                              IntegerRange range) {
    const TensorType type = integers.type();
    const double lowest = grid.realOf(static_cast<double>(range.minimum));
    const double highest = grid.realOf(static_cast<double>(range.maximum));
    // Sources often leave the lowest number unused, which makes less of a difference than rounding does.
    const bool isNarrow = range.minimum > rangeOf(type).minimum + 1 || range.maximum < rangeOf(type).maximum;
    Value limited = isNarrow ? clipped(reals, lowest, highest) : reals;
    Grid own = grid;
    if (elementSize(type) == 2) {
        own.zeroPoint -= type == UINT16 ? 1 << 15 : 0;
        if (own.zeroPoint != 0) {
            own = Grid::covering(lowest, highest, INT16, true);
            // Exporters leave out a RELU where the range starts at 0.
            limited = lowest == 0 && !isNarrow ? relu(limited) : limited;
            session_.note(
                "Circle's 16-bit kernels need a zero point of 0, so such tensors have a symmetric range that "
                "covers the source's: the steps are up to twice as large, and values saturate later.");
        }
    }
    Builder& builder = reals.builder();
    const TensorId stored =
        builder.tensor({}, type == UINT16 ? INT16 : type, reals.dims(), own.quantization());
    builder.add(Opcode::QUANTIZE, {limited.id()}, {}, stored);
    twins_[integers.id()] = {reals.with(stored), grid, type};
}

Value QuantizedValues::dequantize(const Value& integers, const Steps& steps) {
    const std::optional<Grid> grid = soleGrid(steps);
    const Model& model = session_.model();
    const bool hasKernels =
        elementSize(integers.type()) == 1 || (integers.type() == INT16 && grid && grid->zeroPoint == 0);
    if (grid && hasKernels && model.subgraphOf(integers.id()) == 0 && model.isInput(integers.id()) &&
        twins_.try_emplace(integers.id(), Twin{integers, *grid, integers.type()}).second) {
        session_.editor().changeTensor(integers.id(),
                                       [&](Tensor& input) { input.quantization = grid->quantization(); });
    }
    if (const auto twin = twins_.find(integers.id()); twin != twins_.end() && twin->second.grid == grid) {
        return emit(Opcode::DEQUANTIZE, {twin->second.stored});
    }
    if (const Value weights = integers.isConstant() ? dequantizeWeights(integers, steps) : Value()) {
        return weights;
    }
    if (!integers.isConstant()) {
        session_.note(
            "Where scales are computed, or differ along an activation, quantised operators are computed in "
            "floats, with the source's rounding.");
    }
    const Value x = cast(integers, FLOAT32);
    return (steps.zeroPoint ? x - spreadOver(x, steps.zeroPoint, steps) : x) *
           spreadOver(x, steps.scale, steps);
}

/// No value for a bias, which gets its scale from its layer.
Value QuantizedValues::dequantizeWeights(const Value& integers, const Steps& steps) {
    const TensorType type = integers.type();
    Value stored = integers;
    Steps byRow = steps;
    // Each block becomes a row with a scale of its own. No runtime takes Circle's own form of blocks.
    if (steps.blockSize > 0) {
        if (integers.dim(steps.axis) % steps.blockSize != 0) {
            return {};
        }
        const auto lastOf = [&](const Value& x) { return x ? moveAxis(x, steps.axis, -1) : x; };
        stored = reshape(lastOf(integers), {-1, steps.blockSize});
        byRow = {lastOf(steps.scale), lastOf(steps.zeroPoint), 0};
    }
    std::optional<Quantization> quantization = elementSize(type) <= 2 ? constantSteps(byRow) : std::nullopt;
    if (!quantization ||
        (quantization->scale.size() > 1 && std::ssize(quantization->scale) != stored.dim(byRow.axis))) {
        return {};
    }
    quantization->quantizedDimension =
        quantization->scale.size() > 1 ? static_cast<int>(stored.axis(byRow.axis)) : 0;
    Array values = stored.values();
    if (hasFourBits(integers)) {
        values = lowered(values, type == UINT8 ? 8 : 0, INT4, *quantization);
    } else if (type == UINT16) {
        values = lowered(values, 1 << 15, INT16, *quantization);
    }
    if (!std::ranges::all_of(quantization->scale, isUsable)) {
        makeScalesPositive(values, *quantization);
    }
    if (values.type() == INT16 &&
        std::ranges::count(quantization->zeroPoint, 0) != std::ssize(quantization->scale)) {
        return {};
    }
    const Value weights = dequantizedConstant(integers, values, *quantization);
    return steps.blockSize == 0
               ? weights
               : moveAxis(reshape(weights, sizesOf(moveAxis(integers, steps.axis, -1))), -1, steps.axis);
}

void QuantizedValues::follow(const Value& integers, const Value& moved,
                             const std::function<Value(const Value&)>& move) {
    if (const auto found = twins_.find(integers.id());
        found != twins_.end() && !twins_.contains(moved.id())) {
        const Twin twin = found->second;
        addTwin(moved, move(emit(Opcode::DEQUANTIZE, {twin.stored})), twin.grid, rangeOf(twin.type));
    }
}

TensorId QuantizedValues::withScale(TensorId integers) const {
    const auto found = twins_.find(integers);
    if (found == twins_.end()) {
        return integers;
    }
    const Tensor& stored = session_.model().tensor(found->second.stored.id());
    const bool isSame =
        stored.type == found->second.type && Grid::of(*stored.quantization) == found->second.grid;
    return isSame ? found->second.stored.id() : integers;
}

} // namespace circlet::lower
