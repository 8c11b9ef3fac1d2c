#include "core/builder/formula/normalization.h"

#include <cmath>

namespace circlet::formula {
namespace {

Value scaleAndShift(const Value& x, TensorId scale, TensorId bias) {
    const Value scaled = scale.isNone() ? x : x * x.with(scale);
    return bias.isNone() ? scaled : scaled + x.with(bias);
}

/// Factor and offset of a batch normalisation, if its vectors are all constant.
std::optional<std::pair<Array, Array>>
foldStatistics(const Value& x, const build::BatchStatistics& statistics, const Shape& shape) {
    const auto vector = [&](TensorId id, double otherwise) {
        return id.isNone() ? Array::filled(x.type(), shape, otherwise) : x.with(id).plainValues();
    };
    const auto scale = vector(statistics.scale, 1);
    const auto bias = vector(statistics.bias, 0);
    const auto mean = x.with(statistics.mean).plainValues();
    const auto variance = x.with(statistics.variance).plainValues();
    if (!scale || !bias || !mean || !variance) {
        return std::nullopt;
    }
    std::pair<Array, Array> folded{Array(x.type(), shape), Array(x.type(), shape)};
    for (std::int64_t i = 0; i < folded.first.size(); ++i) {
        const double factor = scale->real(i) / std::sqrt(variance->real(i) + statistics.epsilon);
        folded.first.setReal(i, factor);
        folded.second.setReal(i, bias->real(i) - mean->real(i) * factor);
    }
    return folded;
}

} // namespace

Value ChannelAffine::apply(const Value& x) const {
    const Value scaled = scale ? x * alongAxis(scale, 1, x.rank()) : x;
    return bias ? scaled + alongAxis(bias, 1, x.rank()) : scaled;
}

Value overRootMeanSquare(const Value& x, const Axes& axes, double epsilon) {
    return x * emit(Opcode::RSQRT, {reduce(Opcode::MEAN, x * x, axes, true) + epsilon});
}

Value standardized(const Value& x, const Axes& axes, double epsilon) {
    return overRootMeanSquare(x - reduce(Opcode::MEAN, x, axes, true), axes, epsilon);
}

Value instanceNorm(const Value& x, const ChannelAffine& affine, double epsilon) {
    if (x.rank() != 4) {
        return affine.apply(standardized(x, axesFrom(2, x.rank()), epsilon));
    }
    const auto orFilled = [&](const Value& vector, double number) {
        return vector ? vector : x.constant(Array::filled(x.type(), {x.staticDim(1)}, number));
    };
    const Values inputs{moveAxes(x, {1}, {3}), orFilled(affine.scale, 1), orFilled(affine.bias, 0)};
    return moveAxes(emit(Opcode::INSTANCE_NORM, inputs, {{"epsilon", epsilon}}), {3}, {1});
}

Value groupNorm(const Value& x, std::int64_t groups, const ChannelAffine& affine, double epsilon) {
    if (groups < 1) {
        fail("it has {} groups", groups);
    }
    const Sizes sizes = sizesOf(x);
    const Size perGroup = product({sizes.begin() + x.axis(1) + 1, sizes.end()}) * (x.staticDim(1) / groups);
    return affine.apply(
        reshape(standardized(regroup(x, 1, x.rank(), {groups, perGroup}), {2}, epsilon), sizes));
}

Value batchNorm(const Value& x, const build::BatchStatistics& statistics) {
    const std::int64_t axis = x.properAxis(statistics.channelAxis);
    const std::int64_t channels = x.staticDim(axis);
    for (const TensorId id : {statistics.scale, statistics.bias, statistics.mean, statistics.variance}) {
        if (const Value vector = x.with(id); vector && vector.dims() != Shape{channels}) {
            fail("batch normalisation of {} channels cannot use a vector of shape {}", channels,
                 formatShape(vector.dims()));
        }
    }
    const Shape shape = shapeAlong(axis, x.rank(), channels);
    if (const auto folded = foldStatistics(x, statistics, shape)) {
        const TensorId factor = x.builder().constant(folded->first, "norm_factor");
        return scaleAndShift(x, factor, x.builder().constant(folded->second, "norm_offset"));
    }
    const auto shaped = [&](const Value& vector) {
        return vector ? reshape(vector, sizesOf(shape)) : vector;
    };
    const Value centred = x - shaped(x.with(statistics.mean));
    const Value inverse = emit(Opcode::RSQRT, {x.with(statistics.variance) + statistics.epsilon});
    const Value factor = shaped(scaleAndShift(inverse, statistics.scale, {}));
    return scaleAndShift(centred, factor.id(), shaped(x.with(statistics.bias)).id());
}

Value layerNorm(const Value& x, const build::NormOptions& options) {
    const Axes axes = axesFrom(x.properAxis(options.axis), x.rank());
    return scaleAndShift(standardized(x, axes, options.epsilon), options.scale, options.bias);
}

Value rmsNorm(const Value& x, const build::NormOptions& options) {
    const Axes axes = axesFrom(x.properAxis(options.axis), x.rank());
    const Value scale = x.with(options.scale);
    // RMS_NORM's kernels take no more than this, and onert reads an epsilon of 0 as 1e-6.
    if (axes.size() == 1 && (x.rank() == 3 || x.rank() == 4) && x.type() == TensorType::FLOAT32 &&
        options.epsilon > 0 && scale && scale.dims() == Shape{x.dim(-1)}) {
        return scaleAndShift(emit(Opcode::RMS_NORM, {x, scale}, {{"epsilon", options.epsilon}}), {},
                             options.bias);
    }
    return scaleAndShift(overRootMeanSquare(x, axes, options.epsilon), options.scale, options.bias);
}

Value lrn(const Value& x, const build::LrnOptions& options) {
    constexpr std::int64_t sizeLimit = 4096;
    const std::int64_t axis = x.properAxis(options.channelAxis);
    if (options.size < 1 || options.size > sizeLimit) {
        fail("local response normalisation takes a size from 1 to {}, not {}", sizeLimit, options.size);
    }
    const double alpha = options.alpha / static_cast<double>(options.size);
    const std::int64_t radius = (options.size - 1) / 2;
    if (options.size % 2 == 1 && x.rank() == 4 && x.type() == TensorType::FLOAT32) {
        const Value normalized =
            emit(Opcode::LOCAL_RESPONSE_NORMALIZATION, {moveAxis(x, axis, -1)},
                 {{"radius", radius}, {"bias", options.bias}, {"alpha", alpha}, {"beta", options.beta}});
        return moveAxis(normalized, -1, axis);
    }
    build::PadOptions margin{.before = Shape(x.rank(), 0), .after = Shape(x.rank(), 0)};
    margin.before[axis] = radius;
    margin.after[axis] = options.size - 1 - radius;
    const std::int64_t channels = x.staticDim(axis);
    const Value squares = pad(x * x, margin);
    Value sum = slice(squares, axis, 0, channels);
    for (std::int64_t shift = 1; shift < options.size; ++shift) {
        sum = sum + slice(squares, axis, shift, shift + channels);
    }
    return x / binary(Opcode::POW, sum * alpha + options.bias, options.beta);
}

} // namespace circlet::formula
