#include "core/edit/default_values.h"

#include "core/builder/builder.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace circlet {
namespace {

/// An identity matrix for a vocabulary-sized dimension would take gigabytes.
constexpr std::int64_t maxDefaultChannels = 2048;
constexpr std::int64_t maxDefaultIndices = 1 << 20;

Array indexVector(const std::vector<std::int64_t>& values) {
    return Array::ofIntegers(TensorType::INT32, {std::ssize(values)}, values);
}

Array indexFill(Shape shape, double value) {
    return Array::filled(TensorType::INT32, std::move(shape), value);
}

Array realFill(Shape shape, double value) {
    return Array::filled(TensorType::FLOAT32, std::move(shape), value);
}

/// An identity matrix with `before` and `between` dimensions of size 1 in front of and between its two.
Array identity(const Surroundings& around, std::size_t before, std::size_t between) {
    const std::int64_t columns = around.channels();
    const std::int64_t rows = columns > maxDefaultChannels ? 1 : columns;
    Shape shape(before + between + 2, 1);
    shape[before] = rows;
    shape.back() = columns;
    Array matrix(TensorType::FLOAT32, shape);
    for (std::int64_t i = 0; i < rows; ++i) {
        matrix.setReal(i * columns + i, 1);
    }
    return matrix;
}

Array zeroBias(const Surroundings& around) {
    if (!around.weights || around.weights->shape.empty()) {
        return realFill({around.channels()}, 0);
    }
    const Shape& shape = around.weights->shape;
    const bool channelsLast = around.opcode == Opcode::DEPTHWISE_CONV_2D || around.opcode == Opcode::CONV_3D;
    return realFill({channelsLast ? shape.back() : shape.front()}, 0);
}

Array zeroDiagonal(const Surroundings& around) {
    Shape shape = around.input.shape;
    if (shape.size() >= 2) {
        shape.pop_back();
        shape.back() = std::min(shape.back(), around.channels());
    }
    return realFill(shape, 0);
}

Array countingUpTo(std::int64_t count) {
    std::vector<std::int64_t> numbers(static_cast<std::size_t>(std::max<std::int64_t>(count, 0)));
    std::iota(numbers.begin(), numbers.end(), 0);
    return indexVector(numbers);
}

/// The dimension of the input that an operand has one element for.
std::int64_t pickedAxis(const Surroundings& around) {
    const char* option = around.opcode == Opcode::GATHER ? "axis" : "batch_dim";
    const std::int64_t axis = around.options.has(option) ? around.options.integer(option) : 0;
    return normalizedAxis(axis, around.input.shape.size()).value_or(0);
}

std::int64_t pickedSize(const Surroundings& around) {
    const std::int64_t size = around.input.shape.empty() ? 1 : around.input.shape[pickedAxis(around)];
    return size >= 1 && size <= maxDefaultIndices ? size : 1;
}

Array everyPosition(const Surroundings& around) {
    return countingUpTo(pickedSize(around));
}

Array everyRow(const Surroundings& around) {
    return everyPosition(around).reshaped({pickedSize(around), 1});
}

/// Kernels stop at the end of a dimension.
Array everyEnd(const Surroundings& around) {
    Shape ends = around.input.dims();
    std::ranges::replace(ends, dynamicDim, INT32_MAX);
    return indexVector(ends);
}

Array imageSize(const Surroundings& around) {
    const Shape& shape = around.input.shape;
    return shape.size() == 4 ? indexVector({shape[1], shape[2]}) : indexVector({1, 1});
}

Array sameShape(const Surroundings& around) {
    return indexVector(around.input.shape);
}

Array onesByAxis(const Surroundings& around) {
    return indexFill({around.rank()}, 1);
}

Array zerosByAxis(const Surroundings& around) {
    return indexFill({around.rank()}, 0);
}

Array noSpatialMargins(const Surroundings& around) {
    return indexFill({around.spatialRank(), 2}, 0);
}

struct OperandDefault {
    std::string_view operand;
    /// `noOpcode` for any.
    Opcode opcode;
    Array (*make)(const Surroundings&);
};

using Around = const Surroundings&;
/// The first that fits counts.
constexpr auto operandDefaults = std::to_array<OperandDefault>({
    {"filter", Opcode::DEPTHWISE_CONV_2D,
     [](Around a) {
         return realFill({1, 1, 1, a.channels()}, 1);
     }},
    {"filter", Opcode::CONV_3D, [](Around a) { return identity(a, 3, 0); }},
    {"filter", Opcode::CONV_3D_TRANSPOSE, [](Around a) { return identity(a, 3, 0); }},
    {"filter", noOpcode, [](Around a) { return identity(a, 0, 2); }},
    {"weights", Opcode::FULLY_CONNECTED, [](Around a) { return identity(a, 0, 0); }},
    {"y", Opcode::BATCH_MATMUL, [](Around a) { return identity(a, 0, 0); }},
    {"y", Opcode::ADD, [](Around) { return realFill({1}, 0); }},
    {"y", Opcode::SUB, [](Around) { return realFill({1}, 0); }},
    {"y", noOpcode, [](Around) { return realFill({1}, 1); }},
    {"constant_value", noOpcode, [](Around) { return realFill({}, 0); }},
    {"diagonal", noOpcode, zeroDiagonal},
    {"bias", noOpcode, zeroBias},
    {"gamma", noOpcode, [](Around a) { return realFill({a.channels()}, 1); }},
    {"beta", noOpcode, [](Around a) { return realFill({a.channels()}, 0); }},
    {"alpha", noOpcode, [](Around a) { return realFill({a.channels()}, 0.25); }},
    {"perm", noOpcode, [](Around a) { return countingUpTo(a.rank()); }},
    {"indices", Opcode::GATHER, everyPosition},
    {"indices", Opcode::GATHER_ND, everyRow},
    {"indices", Opcode::SCATTER_ND, everyRow},
    {"segment_ids", noOpcode, everyPosition},
    {"num_segments", noOpcode, [](Around a) { return indexFill({}, static_cast<double>(pickedSize(a))); }},
    {"seq_lengths", noOpcode, [](Around a) { return indexFill({pickedSize(a)}, 1); }},
    {"paddings", Opcode::SPACE_TO_BATCH_ND, noSpatialMargins},
    {"crops", noOpcode, noSpatialMargins},
    {"paddings", noOpcode,
     [](Around a) {
         return indexFill({a.rank(), 2}, 0);
     }},
    {"block_shape", noOpcode, [](Around a) { return indexFill({a.spatialRank()}, 1); }},
    {"size", Opcode::SLICE, [](Around a) { return indexFill({a.rank()}, -1); }},
    {"size", noOpcode, imageSize},
    {"shape", Opcode::RESHAPE, [](Around a) { return indexVector(a.input.dims()); }},
    {"shape", noOpcode, sameShape},
    {"output_shape", noOpcode, sameShape},
    {"dims", noOpcode, sameShape},
    {"end", noOpcode, everyEnd},
    {"begin", noOpcode, zerosByAxis},
    {"start_indices", noOpcode, zerosByAxis},
    {"strides", noOpcode, onesByAxis},
    {"multiples", noOpcode, onesByAxis},
    {"dilations", noOpcode, onesByAxis},
    {"size_splits", noOpcode,
     [](Around a) { return indexVector({a.rank() > 0 ? a.input.dims().back() : 1}); }},
    {"axes", noOpcode, [](Around a) { return indexVector({a.lastAxis()}); }},
    {"axis", noOpcode, [](Around a) { return indexFill({}, static_cast<double>(a.lastAxis())); }},
});

/// Sizes of the main input, worked out when the model runs.
class RunTimeSizes {
public:
    RunTimeSizes(Editor& editor, OpId reader, TensorId input)
        : b_(editor, editor.model().subgraphOf(reader)) {
        b_.insertBefore(reader);
        b_.setNamePrefix(std::string(editor.model().name(reader)) + "/");
        shape_ = b_.add(Opcode::SHAPE, {input}, {{"out_type", TensorType::INT32}});
    }

    TensorId all() const { return shape_; }
    TensorId some(std::int64_t first, std::int64_t count) {
        return b_.add(Opcode::SLICE, {shape_, b_.integers({first}), b_.integers({count})});
    }
    TensorId one(std::int64_t axis) { return b_.add(Opcode::GATHER, {shape_, number(axis)}); }
    /// 0, 1, 2, ... for each position along the axis.
    TensorId positions(std::int64_t axis) { return b_.add(Opcode::RANGE, {number(0), one(axis), number(1)}); }
    TensorId column(TensorId vector) { return b_.add(Opcode::EXPAND_DIMS, {vector, number(1)}); }
    TensorId ones(std::int64_t axis) { return b_.add(Opcode::FILL, {some(axis, 1), number(1)}); }

private:
    TensorId number(std::int64_t value) { return b_.scalar(TensorType::INT32, static_cast<double>(value)); }

    Builder b_;
    TensorId shape_;
};

} // namespace

void avoidDynamicDimensions(Opcode opcode, const Shape& dims, Options& options) {
    const auto fixed = std::ranges::find_if(dims, [](std::int64_t size) { return size > 0; });
    if (isStatic(dims) || fixed == dims.end()) {
        return;
    }
    if (opcode == Opcode::GATHER || opcode == Opcode::UNPACK) {
        options.set("axis", fixed - dims.begin());
    }
    if (opcode == Opcode::UNPACK && *fixed <= maxDefaultChannels) {
        options.set("num", *fixed);
    }
    // Without a list it would take a dynamic dimension too, whenever that happens to be 1.
    if (opcode == Opcode::SQUEEZE && std::ranges::count(dims, 1) > 0) {
        std::vector<std::int64_t> axes = countingUpTo(std::ssize(dims)).toIntegers();
        std::erase_if(axes, [&](std::int64_t axis) { return dims[axis] != 1; });
        options.set("squeeze_dims", axes);
    }
}

TensorId addComputedDefault(Editor& editor, OpId reader, const Operand& operand, const Surroundings& around) {
    const Shape dims = around.input.dims();
    if (isStatic(dims) || !around.inputId.valid()) {
        return {};
    }
    const auto sizes = [&] { return RunTimeSizes(editor, reader, around.inputId); };
    const std::string_view name = operand.name;
    const std::int64_t axis = pickedAxis(around);
    if (name == "output_shape" || name == "dims" ||
        (name == "shape" && (around.opcode != Opcode::RESHAPE || std::ranges::count(dims, dynamicDim) > 1))) {
        return sizes().all();
    }
    if (name == "size" && around.opcode != Opcode::SLICE && dims.size() == 4 &&
        !isStatic(std::span(dims).subspan(1, 2))) {
        return sizes().some(1, 2);
    }
    if (dims[axis] != dynamicDim) {
        return {};
    }
    if (name == "indices" && (around.opcode == Opcode::GATHER_ND || around.opcode == Opcode::SCATTER_ND)) {
        RunTimeSizes computed = sizes();
        return computed.column(computed.positions(0));
    }
    if (name == "segment_ids" || (name == "indices" && around.opcode == Opcode::GATHER)) {
        return sizes().positions(axis);
    }
    return name == "num_segments" ? sizes().one(0) : name == "seq_lengths" ? sizes().ones(axis) : TensorId();
}

std::optional<Array> defaultValues(const Operand& operand, const Surroundings& around) {
    // A diagonal has the batch of the input, which only another input can follow.
    if (operand.name == "diagonal" && !isStatic(around.input.dims())) {
        return std::nullopt;
    }
    for (const OperandDefault& entry : operandDefaults) {
        if (entry.operand == operand.name && (entry.opcode == noOpcode || entry.opcode == around.opcode)) {
            return entry.make(around);
        }
    }
    const Shape smallest(static_cast<std::size_t>(operand.minRank), 1);
    if (operand.isIndex()) {
        return operand.role == Role::Structure ? indexFill(smallest, 1)
                                               : indexFill(smallest.empty() ? Shape{1} : smallest, 0);
    }
    return operand.maxRank <= 1 || operand.optional ? std::optional(realFill(smallest, 0)) : std::nullopt;
}

} // namespace circlet
