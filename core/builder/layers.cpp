// The matrix product and the normalisations of layers.h.
#include "core/builder/layers.h"

#include "core/builder/composite.h"
#include "core/builder/elementwise.h"

#include <cmath>

namespace circlet::build {
namespace {

constexpr std::int64_t lrnSizeLimit = 4096;

TensorId scaleAndShift(Builder& b, TensorId x, TensorId scale, TensorId bias) {
    const TensorId scaled = scale.isNone() ? x : mul(b, x, scale);
    return bias.isNone() ? scaled : add(b, scaled, bias);
}

TensorId divideByRootMeanSquare(Builder& b, TensorId x, const Axes& axes, double epsilon) {
    const TensorId meanSquare = reduceMean(b, mul(b, x, x), axes);
    return mul(b, x, b.add(Opcode::RSQRT, {affine(b, meanSquare, 1, epsilon)}));
}

TensorId alongLastAxis(Builder& b, Opcode opcode, TensorId x, std::int64_t axis, TensorId output) {
    const Delivery deliver(b, output);
    return deliver(moveAxis(b, b.add(opcode, {moveAxis(b, x, axis, -1)}), -1, axis));
}

TensorId fullyConnected(Builder& b, TensorId left, TensorId right, const MatmulOptions& options) {
    const TensorId x = options.transposeLeft && b.rank(left) > 1 ? moveAxis(b, left, -1, -2) : left;
    const TensorId weights = options.transposeRight ? right : transpose(b, right);
    // FULLY_CONNECTED itself would flatten an input that does not fit.
    if (const std::int64_t depth = b.dims(x).back(); depth != dynamicDim && depth != b.dims(weights)[1]) {
        fail("rows of {} elements cannot be multiplied by columns of {}", depth, b.dims(weights)[1]);
    }
    const bool fused = options.bias.isNone() || b.dims(options.bias) == Shape{b.dims(weights)[0]};
    const TensorId result = b.add(Opcode::FULLY_CONNECTED, {x, weights, fused ? options.bias : TensorId()},
                                  {{"keep_num_dims", b.rank(x) != 2}});
    return fused ? result : add(b, result, options.bias);
}

/// Factor and offset of a batch normalisation, if its vectors are all constant.
std::optional<std::pair<Array, Array>> foldStatistics(const Builder& b, const BatchStatistics& statistics,
                                                      TensorType type, const Shape& shape) {
    const auto vector = [&](TensorId id, double otherwise) {
        return id.isNone() ? Array::filled(type, shape, otherwise) : constantOf(b, id);
    };
    const auto scale = vector(statistics.scale, 1);
    const auto bias = vector(statistics.bias, 0);
    const auto mean = constantOf(b, statistics.mean);
    const auto variance = constantOf(b, statistics.variance);
    if (!scale || !bias || !mean || !variance) {
        return std::nullopt;
    }
    std::pair<Array, Array> folded{Array(type, shape), Array(type, shape)};
    for (std::int64_t i = 0; i < folded.first.size(); ++i) {
        const double factor = scale->real(i) / std::sqrt(variance->real(i) + statistics.epsilon);
        folded.first.setReal(i, factor);
        folded.second.setReal(i, bias->real(i) - mean->real(i) * factor);
    }
    return folded;
}

} // namespace

TensorId matmul(Builder& b, TensorId left, TensorId right, const MatmulOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    if (b.rank(left) == 0 || b.rank(right) == 0) {
        fail("a scalar has no matrix product");
    }
    if (b.rank(right) == 2 && b.model().isConstant(right) && b.type(left) == TensorType::FLOAT32) {
        return deliver(fullyConnected(b, left, right, options));
    }
    const bool leftVector = b.rank(left) == 1;
    const bool rightVector = b.rank(right) == 1;
    TensorId result =
        b.add(Opcode::BATCH_MATMUL,
              {leftVector ? unsqueeze(b, left, {0}) : left, rightVector ? unsqueeze(b, right, {1}) : right},
              {{"adjoint_lhs", options.transposeLeft && !leftVector},
               {"adjoint_rhs", options.transposeRight && !rightVector}});
    if (leftVector || rightVector) {
        result = squeeze(b, result, leftVector && rightVector ? Axes{-2, -1} : Axes{leftVector ? -2 : -1});
    }
    return deliver(scaleAndShift(b, result, {}, options.bias));
}

TensorId batchNorm(Builder& b, TensorId x, const BatchStatistics& statistics, TensorId output) {
    const Delivery deliver(b, output);
    const int axis = axisOf(b, x, statistics.channelAxis);
    const std::int64_t channels = staticSize(b, x, axis, "batch normalisation");
    for (const TensorId vector : {statistics.scale, statistics.bias, statistics.mean, statistics.variance}) {
        if (!vector.isNone() && b.dims(vector) != Shape{channels}) {
            fail("batch normalisation of {} channels cannot use a vector of shape {}", channels,
                 formatShape(b.dims(vector)));
        }
    }
    const Shape shape = alongAxis(b.rank(x), axis, channels);
    if (const auto folded = foldStatistics(b, statistics, b.type(x), shape)) {
        const TensorId factor = b.constant(folded->first, "norm_factor");
        return deliver(scaleAndShift(b, x, factor, b.constant(folded->second, "norm_offset")));
    }
    const auto shaped = [&](TensorId vector) { return vector.isNone() ? vector : reshape(b, vector, shape); };
    const TensorId centered = sub(b, x, shaped(statistics.mean));
    const TensorId inverse = b.add(Opcode::RSQRT, {affine(b, statistics.variance, 1, statistics.epsilon)});
    const TensorId factor = shaped(scaleAndShift(b, inverse, statistics.scale, {}));
    return deliver(scaleAndShift(b, centered, factor, shaped(statistics.bias)));
}

TensorId layerNorm(Builder& b, TensorId x, const NormOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const Axes axes = axisRange(axisOf(b, x, options.axis), b.rank(x));
    const TensorId centered = sub(b, x, reduceMean(b, x, axes));
    return deliver(scaleAndShift(b, divideByRootMeanSquare(b, centered, axes, options.epsilon), options.scale,
                                 options.bias));
}

TensorId rmsNorm(Builder& b, TensorId x, const NormOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const Axes axes = axisRange(axisOf(b, x, options.axis), b.rank(x));
    // RMS_NORM's kernels take no more than this, and onert reads an epsilon of 0 as 1e-6.
    const bool hasOperator = axes.size() == 1 && (b.rank(x) == 3 || b.rank(x) == 4) &&
                             b.type(x) == TensorType::FLOAT32 && options.epsilon > 0 &&
                             !options.scale.isNone() && b.dims(options.scale) == Shape{b.dims(x).back()};
    if (hasOperator) {
        return deliver(
            scaleAndShift(b, b.add(Opcode::RMS_NORM, {x, options.scale}, {{"epsilon", options.epsilon}}), {},
                          options.bias));
    }
    return deliver(
        scaleAndShift(b, divideByRootMeanSquare(b, x, axes, options.epsilon), options.scale, options.bias));
}

TensorId lrn(Builder& b, TensorId x, const LrnOptions& options, TensorId output) {
    const Delivery deliver(b, output);
    const int axis = axisOf(b, x, options.channelAxis);
    if (options.size < 1 || options.size > lrnSizeLimit) {
        fail("local response normalisation takes a size from 1 to {}, not {}", lrnSizeLimit, options.size);
    }
    const double alpha = options.alpha / static_cast<double>(options.size);
    const std::int64_t radius = (options.size - 1) / 2;
    if (options.size % 2 == 1 && b.rank(x) == 4 && b.type(x) == TensorType::FLOAT32) {
        const TensorId normalized =
            b.add(Opcode::LOCAL_RESPONSE_NORMALIZATION, {moveAxis(b, x, axis, -1)},
                  {{"radius", radius}, {"bias", options.bias}, {"alpha", alpha}, {"beta", options.beta}});
        return deliver(moveAxis(b, normalized, -1, axis));
    }
    PadOptions margin{.before = Shape(b.rank(x), 0), .after = Shape(b.rank(x), 0)};
    margin.before[axis] = radius;
    margin.after[axis] = options.size - 1 - radius;
    const std::int64_t channels = staticSize(b, x, axis, "local response normalisation");
    const TensorId squares = pad(b, mul(b, x, x), margin);
    TensorId sum = slice(b, squares, {{axis, 0, channels}});
    for (std::int64_t shift = 1; shift < options.size; ++shift) {
        sum = add(b, sum, slice(b, squares, {{axis, shift, shift + channels}}));
    }
    const TensorId base = affine(b, sum, alpha, options.bias);
    return deliver(div(b, x, pow(b, base, scalarLike(b, x, options.beta))));
}

TensorId softmax(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    return alongLastAxis(b, Opcode::SOFTMAX, x, axis, output);
}

TensorId logSoftmax(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    return alongLastAxis(b, Opcode::LOG_SOFTMAX, x, axis, output);
}

} // namespace circlet::build
