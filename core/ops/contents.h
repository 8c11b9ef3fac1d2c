// What an input holds, such as a permutation or a divisor. That tells which values it can take, for a run on
// random inputs, and which it gets in a new operator. Where the operator allows it, those pass the main input
// through unchanged, at every size of its dynamic dimensions.
#pragma once

#include "core/model/array.h"
#include "core/ops/definition.h"

namespace circlet::ops {

/// The stored tensors and options of an operator, any of which may be missing or wrong.
struct Surroundings {
    Surroundings(const Model& model, const OperatorDefinition& described, const Operator& op);

    const OperatorDefinition& definition;
    Options options;
    /// The main input, or else a small image.
    Tensor input{.shape = {1, 8, 8, 4}};
    TensorId inputId;
    Shape weights;
    Shape output;

    std::int64_t rank() const { return std::ssize(input.shape); }
    std::int64_t channels() const { return rank() == 0 ? 1 : std::max<std::int64_t>(input.shape.back(), 1); }
    /// The dimension of the main input that an operand has one element for.
    std::int64_t pickedAxis() const;
};

/// The values that a tensor may hold. Each of its readers narrows them.
struct Domain {
    /// Of the tensor.
    Shape shape;
    std::int64_t lowest = INT64_MIN;
    std::int64_t highest = INT64_MAX;
    bool positive = false;
    bool sorted = false;
    /// The one list that makes sense, as for the shape of a RESHAPE.
    std::optional<Shape> exact;

    void limitTo(std::int64_t from, std::int64_t to) {
        lowest = std::max(lowest, from);
        highest = std::min(highest, to);
    }
    void indexInto(std::int64_t size) { limitTo(0, std::max<std::int64_t>(size, 1) - 1); }
};

struct Content {
    /// What a new operator computes from its main input, where a dynamic size rules out a constant.
    enum class Computed : std::uint8_t { Never, Sizes, NewShape, ImageSize, Positions, Rows, Count, Ones };

    /// Real values or indices, for a new operator. Either function may be null.
    Array (*initial)(const Surroundings&) = nullptr;
    void (*narrow)(const Surroundings&, Domain&) = nullptr;
    Computed computed = Computed::Never;
};

namespace content {
extern const Content zero, one, scalarZero, positive, divisor, exponent, diagonal;
extern const Content identity, channelFilter, zeroBias, channelGain, channelShift, channelSlope;
extern const Content outputShape, newShape, imageSize, permutation, lastAxis, lastAxes, lastSize, topCount;
extern const Content starts, ends, sliceSize, factors, count, margins, spatialMargins, blockShape;
extern const Content positions, tableRows, classes, inputCoordinates, outputCoordinates;
extern const Content segmentIds, segmentCount, sequenceLengths;
} // namespace content

/// For a new operator. Nothing if no constant would make sense.
std::optional<Array> initialValues(const Operand& operand, const Surroundings& around);

} // namespace circlet::ops
