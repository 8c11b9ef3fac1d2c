#include "core/edit/quantized/ranges.h"

#include "core/edit/quantized/kernels.h"
#include "core/model/constants.h"

#include <numbers>

namespace circlet::quantized {
namespace {

using enum BuiltinOperator;

constexpr std::int64_t mostValuesRead = 1 << 22;
constexpr Range unbounded{-INFINITY, INFINITY};

Range spanOf(std::initializer_list<double> values) {
    return {std::min(values), std::max(values)};
}

Range clamped(const Range& x, double lowest, double highest) {
    return {std::clamp(x.lowest, lowest, highest), std::clamp(x.highest, lowest, highest)};
}

Range product(const Range& x, const Range& y) {
    return spanOf({x.lowest * y.lowest, x.lowest * y.highest, x.highest * y.lowest, x.highest * y.highest});
}

Range difference(const Range& x, const Range& y) {
    return {x.lowest - y.highest, x.highest - y.lowest};
}

Range quotient(const Range& x, const Range& y) {
    return y.lowest * y.highest > 0 ? product(x, {1 / y.highest, 1 / y.lowest}) : unbounded;
}

Range wholeNumbersAround(const Range& x) {
    return {std::floor(x.lowest), std::ceil(x.highest)};
}

Range magnitude(const Range& x) {
    return {std::max({x.lowest, -x.highest, 0.0}), std::max(-x.lowest, x.highest)};
}

Range squared(const Range& x) {
    return product(magnitude(x), magnitude(x));
}

Range leaky(const Range& x, const Range& slope) {
    return clamped(x, 0, INFINITY).united(product(clamped(x, -INFINITY, 0), slope));
}

/// `step` is the least positive input.
std::optional<Range> unaryRange(Opcode opcode, const Options& options, const Range& x, double step) {
    const Range positive = clamped(x, step, INFINITY);
    switch (opcode) {
    case MEAN:
    case QUANTIZE: return x;
    case RELU: return clamped(x, 0, INFINITY);
    case RELU6: return clamped(x, 0, 6);
    case RELU_N1_TO_1: return clamped(x, -1, 1);
    case RELU_0_TO_1: return clamped(x, 0, 1);
    case LEAKY_RELU: return leaky(x, spanOf({options.real("alpha")}));
    case ELU: return clamped(x, -1, INFINITY);
    // Both dip below 0, HARD_SWISH the further.
    case GELU:
    case HARD_SWISH: return Range{std::clamp(x.lowest, -0.375, 0.0), std::max(x.highest, 0.0)};
    case ABS:
    case L2_POOL_2D: return magnitude(x);
    case NEG: return difference({}, x);
    case SQUARE: return squared(x);
    case SQRT: return Range{0, std::sqrt(positive.highest)};
    case RSQRT: return Range{0, 1 / std::sqrt(positive.lowest)};
    case EXP: return Range{0, std::exp(x.highest)};
    case LOG: return Range{std::log(positive.lowest), std::log(positive.highest)};
    case SIGN:
    case SIN:
    case COS: return Range{-1, 1};
    case FLOOR:
    case CEIL:
    case ROUND: return wholeNumbersAround(x);
    default: return std::nullopt;
    }
}

std::optional<Range> binaryRange(Opcode opcode, const Range& x, const Range& y) {
    switch (opcode) {
    case ADD:
    case ADD_N: return Range{x.lowest + y.lowest, x.highest + y.highest};
    case SUB: return difference(x, y);
    case MUL: return product(x, y);
    case DIV: return quotient(x, y);
    case FLOOR_DIV: return wholeNumbersAround(quotient(x, y));
    case FLOOR_MOD: return y.united({});
    case SQUARED_DIFFERENCE: return squared(difference(x, y));
    case PRELU: return leaky(x, y);
    case MAXIMUM: return Range{std::max(x.lowest, y.lowest), std::max(x.highest, y.highest)};
    case MINIMUM: return Range{std::min(x.lowest, y.lowest), std::min(x.highest, y.highest)};
    case ATAN2: return Range{-std::numbers::pi, std::numbers::pi};
    default: return std::nullopt;
    }
}

std::optional<Range> sumRange(const Model& model, OpId id, const Range& x) {
    const Shape input = model.tensor(model.op(id).input(0)).dims();
    const auto axes = constantIntegers(model, model.op(id).input(1));
    if (!axes) {
        return std::nullopt;
    }
    double terms = 1;
    for (const std::int64_t given : *axes) {
        const std::optional<int> axis = normalizedAxis(given, input.size());
        if (!axis || input[*axis] < 0) {
            return std::nullopt;
        }
        terms *= static_cast<double>(input[*axis]);
    }
    return product(x, {terms, terms});
}

std::optional<Range> rangeBeforeActivation(const Model& model, OpId id,
                                           const OperatorDefinition& definition) {
    const Opcode opcode = definition.opcode;
    const Operator& op = model.op(id);
    const std::vector<std::size_t> slots = dataSlots(definition, op);
    const bool picks = sharesGrid(definition) && opcode != MAXIMUM && opcode != MINIMUM;
    std::optional<Range> range = slots.empty() ? std::nullopt : knownRange(model, op.inputs[slots[0]]);
    for (std::size_t i = 1; range && i < slots.size(); ++i) {
        const std::optional<Range> other = knownRange(model, op.inputs[slots[i]]);
        if (!other) {
            return std::nullopt;
        }
        range = picks ? range->united(*other) : binaryRange(opcode, *range, *other);
    }
    if (!range || slots.size() > 1 || picks || opcode == ADD_N) {
        return range;
    }
    if (opcode == SUM || opcode == CUMSUM) {
        return sumRange(model, id, *range);
    }
    if (const Shape dims = model.tensor(op.inputs[slots[0]]).dims(); opcode == LOG_SOFTMAX && !dims.empty()) {
        return Range{-range->width() - std::log(static_cast<double>(dims.back())), 0};
    }
    const std::optional<Encoding> input = quantizedEncodingOf(model, op.inputs[slots[0]]);
    return unaryRange(opcode, effectiveOptions(definition, op), *range, input ? input->grid.scale : 0);
}

std::optional<Range> ifFinite(const Range& range) {
    return std::isfinite(static_cast<float>(range.width())) && range.width() >= 0 ? std::optional(range)
                                                                                  : std::nullopt;
}

} // namespace

std::optional<Range> knownRange(const Model& model, TensorId id) {
    if (const OpId producer = model.producer(id); producer.valid() && model.opcode(producer) == DEQUANTIZE) {
        id = model.op(producer).input(0);
    }
    const std::optional<Encoding> encoding = encodingOf(model, id);
    if (!encoding) {
        return std::nullopt;
    }
    const Shared<Quantization>& parameters = model.tensor(id).quantization;
    if (const auto stored = smallConstant(model, id, mostValuesRead); stored && stored->size() > 0) {
        const auto [lowest, highest] = std::ranges::minmax(
            (encoding->isQuantized() ? dequantize(*stored, *parameters) : *stored).toFloats());
        return ifFinite({lowest, highest});
    }
    if (encoding->isQuantized()) {
        return encoding->range();
    }
    const bool isRecorded = parameters && parameters->min.size() == 1 && parameters->max.size() == 1;
    return isRecorded ? ifFinite({parameters->min[0], parameters->max[0]}) : std::nullopt;
}

std::optional<Range> resultRange(const Model& model, OpId id) {
    const OperatorDefinition* definition = findDefinition(model, id);
    const std::optional<Range> range =
        definition != nullptr ? rangeBeforeActivation(model, id, *definition) : std::nullopt;
    const Range x = range.value_or(unbounded);
    switch (fusedActivation(model, id)) {
    case Activation::NONE: return ifFinite(x);
    case Activation::RELU: return ifFinite(clamped(x, 0, INFINITY));
    case Activation::RELU6: return ifFinite(clamped(x, 0, 6));
    case Activation::RELU_N1_TO_1: return ifFinite(clamped(x, -1, 1));
    default: return Range{-1, 1};
    }
}

} // namespace circlet::quantized
