#include "core/lower/tensors/layers.h"

#include "core/lower/tensors/functions.h"
#include "core/lower/tensors/indexing.h"

namespace circlet::lower {

Value multiply(const Value& a, const Value& b, bool transposed, const Value& addend) {
    if (isFloat(a.type())) {
        const build::MatmulOptions options{.transposeRight = transposed && b.rank() > 1, .bias = addend.id()};
        return a.with(build::matmul(a.builder(), a.id(), b.id(), options));
    }
    // Circle's matrix products take only floats and quantised integers.
    const Value right = transposed ? swapAxes(b, 0, -1) : b;
    const bool bothMatrices = a.rank() > 1 && right.rank() > 1;
    const Value terms =
        right.rank() == 1 ? a * right : unsqueeze(a, -1) * (bothMatrices ? unsqueeze(right, -3) : right);
    const Value result = reduce(Opcode::SUM, terms, {right.rank() == 1 ? -1 : -2}, false);
    return addend ? result + addend : result;
}

Value matmul(const Value& a, const Value& b) {
    return multiply(a, b, false, {});
}

Value linear(const Value& x, const Value& weight, const Value& bias) {
    return multiply(x, weight, true, bias);
}

Value convolution(const Value& x, const Value& weights, const Value& bias, build::Window window) {
    constexpr std::int64_t volumeRank = 5;
    if (x.rank() != volumeRank || window.layout != build::Layout::ChannelsFirst || x.dim(2) == dynamicDim) {
        return x.with(build::conv(x.builder(), x.id(), weights.id(), bias.id(), window));
    }
    const auto takeDepth = [](Shape& list, std::int64_t fallback) {
        const std::int64_t first = list.empty() ? fallback : list.front();
        list.erase(list.begin(), list.begin() + (list.empty() ? 0 : 1));
        return first;
    };
    const build::PadOptions padding{{0, 0, takeDepth(window.padBefore, 0), 0, 0},
                                    {0, 0, takeDepth(window.padAfter, 0), 0, 0}};
    const Value slabs = windowsOf(x.with(build::pad(x.builder(), x.id(), padding)), 2, weights.staticDim(2),
                                  takeDepth(window.strides, 1), takeDepth(window.dilations, 1));
    // Each output depth becomes an item of the batch, and the kernel's depth joins the channels.
    const Value images = regroup(regroup(moveAxes(slabs, {2}, {1}), 2, 4, {-1}), 0, 2, {-1});
    const Value planes = convolution(images, regroup(weights, 1, 3, {-1}), bias, window);
    return moveAxes(regroup(planes, 0, 1, {sizeOf(x, 0), slabs.dim(2)}), {1}, {2});
}

Value softmax(const Value& x, std::int64_t axis) {
    return x.with(build::softmax(x.builder(), x.id(), axis));
}

Value anyOf(const Value& flags, const Axes& axes, bool keepDims) {
    return reduce(Opcode::REDUCE_ANY, flags, axes, keepDims);
}

Value logSoftmax(const Value& x, std::int64_t axis) {
    return x.with(build::logSoftmax(x.builder(), x.id(), axis));
}

Value logSumExp(const Value& x, const Axes& axes, bool keepDims) {
    const Value peak = reduce(Opcode::REDUCE_MAX, x, axes, true);
    const Value shift = where(less(abs(peak), infinity), peak, 0);
    const Value kept = log(reduce(Opcode::SUM, exp(x - shift), axes, true)) + shift;
    return keepDims ? kept : squeeze(kept, axes);
}

Value locate(Opcode opcode, const Value& x, std::int64_t axis) {
    return emit(opcode, {widened(x), Size(x.axis(axis)).toValue(x)}, {{"output_type", TensorType::INT64}});
}

Values ranked(const Value& x, std::int64_t axis, const Size& count, bool descending) {
    const Value rows = moveAxes(widened(x), {axis}, {-1});
    const Values top = emitAll(Opcode::TOPK_V2, {descending ? rows : -rows, count.toValue(x)});
    return {moveAxes(descending ? top[0] : -top[0], {-1}, {axis}), moveAxes(top[1], {-1}, {axis})};
}

Value ChannelAffine::apply(const Value& x) const {
    const Value scaled = scale ? x * alongAxis(scale, 1, x.rank()) : x;
    return bias ? scaled + alongAxis(bias, 1, x.rank()) : scaled;
}

Value standardized(const Value& x, const Axes& axes, double epsilon) {
    const Value centred = x - reduce(Opcode::MEAN, x, axes, true);
    return centred * emit(Opcode::RSQRT, {reduce(Opcode::MEAN, square(centred), axes, true) + epsilon});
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

Value unroll(const Value& sequence, bool backwards, Values& state, const RecurrentStep& step) {
    constexpr std::int64_t maxSteps = 4096;
    const std::int64_t steps = sequence.staticDim(0);
    if (steps > maxSteps) {
        fail("it has {} steps, and at most {} are unrolled", steps, maxSteps);
    }
    Values outputs(steps);
    for (std::int64_t done = 0; done < steps; ++done) {
        const std::int64_t time = backwards ? steps - 1 - done : done;
        state = step(slice(sequence, 0, time, time + 1), state);
        outputs[time] = state.at(0);
    }
    return concat(outputs, 0);
}

Values gatesOf(const Value& x, std::int64_t count) {
    return split(x, -1, Sizes(count, x.staticDim(-1) / count));
}

} // namespace circlet::lower
