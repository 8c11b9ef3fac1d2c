#include "core/ops/contents.h"

#include <algorithm>
#include <numeric>

namespace circlet::ops {
namespace {

using Around = const Surroundings&;
using Computed = Content::Computed;

/// An identity matrix for a vocabulary-sized dimension would take gigabytes.
constexpr std::int64_t maxDefaultChannels = 2048;
constexpr std::int64_t maxDefaultIndices = 1 << 20;

Array indexVector(const Shape& values) {
    return Array::ofIntegers(TensorType::INT32, {std::ssize(values)}, values);
}

Array indexFill(Shape shape, std::int64_t value) {
    return Array::filled(TensorType::INT32, std::move(shape), static_cast<double>(value));
}

Array realFill(Shape shape, double value) {
    return Array::filled(TensorType::FLOAT32, std::move(shape), value);
}

std::int64_t sizeAlong(const Shape& shape, std::int64_t axis) {
    const auto index = normalizedAxis(axis, shape.size());
    return index ? shape[static_cast<std::size_t>(*index)] : 1;
}

Shape countingUpTo(std::int64_t count) {
    Shape numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::int64_t spatialRank(Around a) {
    return std::max<std::int64_t>(a.rank() - 2, 1);
}

std::int64_t pickedSize(Around a) {
    const std::int64_t size = sizeAlong(a.input.shape, a.pickedAxis());
    return size >= 1 && size <= maxDefaultIndices ? size : 1;
}

/// A window of size 1 lies between the two kinds of channels in a 2-D filter, and before them in a 3-D one.
Array identityWeights(Around a) {
    const std::int64_t rows = a.channels() > maxDefaultChannels ? 1 : a.channels();
    Shape shape(static_cast<std::size_t>(a.definition.inputs[1].minRank), 1);
    shape[shape.size() == 5 ? 3 : 0] = rows;
    shape.back() = a.channels();
    Array matrix(TensorType::FLOAT32, shape);
    for (std::int64_t i = 0; i < rows; ++i) {
        matrix.setReal(i * a.channels() + i, 1);
    }
    return matrix;
}

Array zerosForUnits(Around a) {
    const int axis = a.definition.quantization.weightAxis.value_or(0);
    return realFill({a.weights.empty() ? a.channels() : sizeAlong(a.weights, axis)}, 0);
}

Array zeroDiagonal(Around a) {
    Shape shape = a.input.shape;
    if (shape.size() >= 2) {
        shape.pop_back();
        shape.back() = std::min(shape.back(), a.channels());
    }
    return realFill(shape, 0);
}

Array everyPosition(Around a) {
    return indexVector(countingUpTo(pickedSize(a)));
}

Array everyRow(Around a) {
    return everyPosition(a).reshaped({pickedSize(a), 1});
}

/// Kernels stop at the end of a dimension.
Array everyEnd(Around a) {
    Shape ends = a.input.dims();
    std::ranges::replace(ends, dynamicDim, INT32_MAX);
    return indexVector(ends);
}

Shape heightAndWidth(const Shape& image) {
    return image.size() == 4 ? Shape{image[1], image[2]} : Shape{1, 1};
}

void onlyOne(Around /*a*/, Domain& domain) {
    domain.limitTo(1, 1);
}

void onlyPositive(Around /*a*/, Domain& domain) {
    domain.positive = true;
}

void onlyOutputShape(Around a, Domain& domain) {
    domain.exact = a.output;
}

void onlyCoordinatesIn(const Shape& target, Domain& domain) {
    for (std::int64_t axis = 0; axis < std::min(sizeAlong(domain.shape, -1), std::ssize(target)); ++axis) {
        domain.indexInto(sizeAlong(target, axis));
    }
}

void onlySortedSegments(Around a, Domain& domain) {
    domain.indexInto(sizeAlong(a.output, 0));
    domain.sorted = true;
}

} // namespace

namespace content {

const Content zero{[](Around) { return realFill({1}, 0); }};
const Content one{[](Around) { return realFill({1}, 1); }};
const Content scalarZero{[](Around) { return realFill({}, 0); }};
const Content positive{.narrow = onlyPositive};
const Content divisor{one.initial, onlyPositive};
const Content exponent{one.initial, [](Around, Domain& d) { d.limitTo(0, 3); }};
const Content diagonal{zeroDiagonal};

const Content identity{identityWeights};
const Content channelFilter{[](Around a) { return realFill({1, 1, 1, a.channels()}, 1); }};
const Content zeroBias{zerosForUnits};
const Content channelGain{[](Around a) { return realFill({a.channels()}, 1); }};
const Content channelShift{[](Around a) { return realFill({a.channels()}, 0); }};
const Content channelSlope{[](Around a) { return realFill({a.channels()}, 0.25); }};

const Content outputShape{[](Around a) { return indexVector(a.input.shape); }, onlyOutputShape,
                          Computed::Sizes};
const Content newShape{[](Around a) { return indexVector(a.input.dims()); }, onlyOutputShape,
                       Computed::NewShape};
const Content imageSize{[](Around a) { return indexVector(heightAndWidth(a.input.shape)); },
                        [](Around a, Domain& d) { d.exact = heightAndWidth(a.output); }, Computed::ImageSize};
const Content permutation{[](Around a) { return indexVector(countingUpTo(a.rank())); },
                          [](Around a, Domain& d) { d.exact = countingUpTo(a.rank()); }};
const Content lastAxis{[](Around a) { return indexFill({}, std::max<std::int64_t>(a.rank() - 1, 0)); }};
const Content lastAxes{[](Around a) { return lastAxis.initial(a).reshaped({1}); }};
const Content lastSize{[](Around a) { return indexVector({sizeAlong(a.input.dims(), -1)}); }};
const Content topCount{.narrow = [](Around a, Domain& d) { d.exact = Shape{sizeAlong(a.output, -1)}; }};

const Content starts{[](Around a) { return indexFill({a.rank()}, 0); }};
const Content ends{everyEnd, onlyOne};
const Content sliceSize{[](Around a) { return indexFill({a.rank()}, -1); }, onlyOutputShape};
const Content factors{[](Around a) { return indexFill({a.rank()}, 1); }, onlyOne};
const Content count{.narrow = onlyOne};
const Content margins{[](Around a) { return indexFill({a.rank(), 2}, 0); }};
const Content spatialMargins{[](Around a) { return indexFill({spatialRank(a), 2}, 0); }};
const Content blockShape{[](Around a) { return indexFill({spatialRank(a)}, 1); }, onlyOne};

const Content positions{everyPosition,
                        [](Around a, Domain& d) { d.indexInto(sizeAlong(a.input.shape, a.pickedAxis())); },
                        Computed::Positions};
const Content tableRows{.narrow = [](Around a, Domain& d) { d.indexInto(sizeAlong(a.weights, 0)); }};
const Content classes{
    .narrow = [](Around a, Domain& d) { d.indexInto(sizeAlong(a.output, a.options.integer("axis"))); }};
const Content inputCoordinates{everyRow, [](Around a, Domain& d) { onlyCoordinatesIn(a.input.shape, d); },
                               Computed::Rows};
const Content outputCoordinates{everyRow, [](Around a, Domain& d) { onlyCoordinatesIn(a.output, d); },
                                Computed::Rows};
const Content segmentIds{everyPosition, onlySortedSegments, Computed::Positions};
const Content segmentCount{.initial = [](Around a) { return indexFill({}, pickedSize(a)); },
                           .computed = Computed::Count};
const Content sequenceLengths{
    [](Around a) { return indexFill({pickedSize(a)}, 1); },
    [](Around a, Domain& d) { d.limitTo(0, sizeAlong(a.input.shape, a.options.integer("seq_dim"))); },
    Computed::Ones};

} // namespace content

Surroundings::Surroundings(const Model& model, const OperatorDefinition& described, const Operator& op)
    : definition(described), options(effectiveOptions(described, op)),
      output(model.contains(op.output()) ? model.tensor(op.output()).shape : Shape()) {
    for (std::size_t slot = op.inputs.size(); slot-- > 0;) {
        const Operand* operand = definition.input(slot);
        const Tensor* tensor = model.findTensor(op.inputs[slot]);
        if (operand != nullptr && tensor != nullptr && operand->role == Role::Weights) {
            weights = tensor->shape;
        } else if (operand != nullptr && tensor != nullptr && operand->role == Role::Data) {
            input = *tensor;
            inputId = op.inputs[slot];
        }
    }
}

std::int64_t Surroundings::pickedAxis() const {
    const char* option = options.has("axis") ? "axis" : "batch_dim";
    return normalizedAxis(options.has(option) ? options.integer(option) : 0, input.shape.size()).value_or(0);
}

std::optional<Array> initialValues(const Operand& operand, const Surroundings& around) {
    // A diagonal has the batch of the input, which only another input can follow.
    if (operand.variadic || (operand.content == &content::diagonal && !isStatic(around.input.dims()))) {
        return std::nullopt;
    }
    if (operand.content != nullptr && operand.content->initial != nullptr) {
        return operand.content->initial(around);
    }
    const Shape smallest(static_cast<std::size_t>(operand.minRank), 1);
    if (operand.isIndex()) {
        return operand.role == Role::Structure ? indexFill(smallest, 1)
                                               : indexFill(smallest.empty() ? Shape{1} : smallest, 0);
    }
    return operand.maxRank <= 1 || operand.optional ? std::optional(realFill(smallest, 0)) : std::nullopt;
}

} // namespace circlet::ops
