#include "core/builder/formula/layers.h"

#include "core/builder/formula/stored_weights.h"

namespace circlet::formula {
namespace {

Value alongLastAxis(Opcode opcode, const Value& x, std::int64_t axis) {
    return moveAxis(emit(opcode, {moveAxis(x, x.properAxis(axis), -1)}), -1, axis);
}

Value fullyConnected(const Value& left, const Value& right, const build::MatmulOptions& options) {
    const Value x = options.transposeLeft && left.rank() > 1 ? moveAxis(left, -1, -2) : left;
    const Value weights = options.transposeRight ? right : transposed(right);
    // FULLY_CONNECTED itself would flatten an input that does not fit.
    if (x.dim(-1) != dynamicDim && x.dim(-1) != weights.dim(1)) {
        fail("rows of {} elements cannot be multiplied by columns of {}", x.dim(-1), weights.dim(1));
    }
    const Value bias = x.with(options.bias);
    const bool fused = !bias || bias.dims() == Shape{weights.dim(0)};
    const Value result = emit(Opcode::FULLY_CONNECTED, {x, weights, fused ? bias : Value()},
                              {{"keep_num_dims", x.rank() != 2}});
    return fused ? result : result + bias;
}

} // namespace

Value matrixProduct(const Value& left, const Value& right, const build::MatmulOptions& options) {
    if (left.rank() == 0 || right.rank() == 0) {
        fail("a scalar has no matrix product");
    }
    if (right.rank() == 2 && isWeights(right) && left.type() == TensorType::FLOAT32) {
        return fullyConnected(left, right, options);
    }
    const bool leftVector = left.rank() == 1;
    const bool rightVector = right.rank() == 1;
    Value result = emit(Opcode::BATCH_MATMUL,
                        {leftVector ? unsqueeze(left, 0) : left, rightVector ? unsqueeze(right, 1) : right},
                        {{"adjoint_lhs", options.transposeLeft && !leftVector},
                         {"adjoint_rhs", options.transposeRight && !rightVector}});
    if (leftVector || rightVector) {
        result = squeeze(result, leftVector && rightVector ? Axes{-2, -1} : Axes{leftVector ? -2 : -1});
    }
    return options.bias.isNone() ? result : result + result.with(options.bias);
}

Value multiply(const Value& a, const Value& b, bool transposed, const Value& addend) {
    if (isFloat(a.type())) {
        return matrixProduct(a, b, {.transposeRight = transposed && b.rank() > 1, .bias = addend.id()});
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

Value softmax(const Value& x, std::int64_t axis) {
    return alongLastAxis(Opcode::SOFTMAX, x, axis);
}

Value anyOf(const Value& flags, const Axes& axes, bool keepDims) {
    return reduce(Opcode::REDUCE_ANY, flags, axes, keepDims);
}

Value logSoftmax(const Value& x, std::int64_t axis) {
    return alongLastAxis(Opcode::LOG_SOFTMAX, x, axis);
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

Value prelu(const Value& x, const Value& slopes) {
    const Shape dims = slopes.dims();
    const auto varying = std::ranges::find_if(dims, [](std::int64_t size) { return size != 1; });
    if (varying == dims.end() || varying + 1 == dims.end() || slopes.rank() > x.rank() ||
        *varying != elementCount(dims)) {
        return emit(Opcode::PRELU, {x, slopes});
    }
    // Only along the last dimension can slopes be quantised by channel.
    const std::int64_t axis = varying - dims.end();
    return moveAxis(emit(Opcode::PRELU, {moveAxis(x, axis, -1), flatten(slopes)}), -1, axis);
}

Values gatesOf(const Value& x, std::int64_t count) {
    return split(x, -1, Sizes(count, x.staticDim(-1) / count));
}

} // namespace circlet::formula
