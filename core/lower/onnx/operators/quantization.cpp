#include "core/builder/formula/functions.h"
#include "core/builder/formula/layers.h"
#include "core/lower/onnx/operators/windows.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

namespace circlet::lower::onnx {
namespace {

/// A scale or a zero point as FLOAT32, shaped to run along the axis; 0 if it is omitted.
Value parameterOf(OnnxCall& call, std::size_t index, const Value& x, std::int64_t axis) {
    call.scope().session().note("Quantised operators are computed in floats, with ONNX's rounding; tensors "
                                "do not get Circle's quantisation parameters.");
    if (!call.has(index)) {
        return call.constant(Array(TensorType::FLOAT32, {}));
    }
    const Value values = cast(call.input(index), TensorType::FLOAT32);
    return values.rank() == 1 && values.dim(0) != 1 ? alongAxis(values, x.axis(axis), x.rank())
           : values.rank() == 1                     ? reshape(values, {})
                                                    : values;
}

/// The input at `index`, less the zero point at `zeroIndex`, as FLOAT32.
Value centredInput(OnnxCall& call, std::size_t index, std::size_t zeroIndex, std::int64_t axis) {
    const Value x = cast(call.input(index), TensorType::FLOAT32);
    return x - parameterOf(call, zeroIndex, x, axis);
}

/// The scale and the zero point follow the input.
Value dequantized(OnnxCall& call, std::size_t index, std::int64_t axis) {
    return centredInput(call, index, index + 2, axis) * parameterOf(call, index + 1, call.input(index), axis);
}

Value quantized(const Value& x, const Value& scale, const Value& zeroPoint, TensorType type) {
    const IntegerRange range = rangeOf(type);
    return cast(clipped(emit(Opcode::ROUND, {x / scale}) + zeroPoint, static_cast<double>(range.minimum),
                        static_cast<double>(range.maximum)),
                type);
}

/// By the scale at `index` and the zero point after it.
Value quantizedBy(OnnxCall& call, const Value& x, std::size_t index, std::int64_t axis) {
    const TensorType type = call.has(index + 1)                    ? call.input(index + 1).type()
                            : call.integer("output_dtype", 0) != 0 ? call.elementType("output_dtype")
                                                                   : TensorType::UINT8;
    if (!isInteger(type)) {
        fail("it quantises to {}", nameOf(type));
    }
    return quantized(x, parameterOf(call, index, x, axis), parameterOf(call, index + 1, x, axis), type);
}

std::int64_t channelAxisOf(OnnxCall& call) {
    call.ignore({"saturate", "output_dtype"});
    if (call.integer("block_size", 0) != 0) {
        call.refuse("block_size");
    }
    return call.integer("axis", 1);
}

Results lowerDynamicQuantize(OnnxCall& call) {
    constexpr double levels = 255;
    const Value x = call.input();
    const Value lowest = minimum(reduce(Opcode::REDUCE_MIN, x, axesFrom(0, x.rank()), false), 0);
    const Value range = maximum(reduce(Opcode::REDUCE_MAX, x, axesFrom(0, x.rank()), false), 0) - lowest;
    const Value scale = where(equal(range, 0), 1, range / levels);
    const Value zeroPoint = emit(Opcode::ROUND, {clipped(-lowest / scale, 0, levels)});
    return Values{quantized(x, scale, zeroPoint, TensorType::UINT8), scale,
                  cast(zeroPoint, TensorType::UINT8)};
}

Results lowerQuantizedConv(OnnxCall& call) {
    Value bias = call.optionalInput(8);
    bias = bias ? cast(bias, TensorType::FLOAT32) * call.input(1) * call.input(4) : bias;
    return quantizedBy(call, convolve(call, dequantized(call, 0, 1), dequantized(call, 3, 0), bias), 6, 1);
}

Results lowerIntegerConv(OnnxCall& call) {
    return cast(
        emit(Opcode::ROUND, {convolve(call, centredInput(call, 0, 2, 1), centredInput(call, 1, 3, 0), {})}),
        TensorType::INT32);
}

} // namespace

void addQuantization(Registry& registry) {
    registry.add("QuantizeLinear", [](OnnxCall& call) {
        return quantizedBy(call, cast(call.input(), TensorType::FLOAT32), 1, channelAxisOf(call));
    });
    registry.add("DequantizeLinear",
                 [](OnnxCall& call) { return dequantized(call, 0, channelAxisOf(call)); });
    registry.add("DynamicQuantizeLinear", lowerDynamicQuantize);
    registry.add("QLinearConv", lowerQuantizedConv);
    registry.add("QLinearMatMul", [](OnnxCall& call) {
        return quantizedBy(call, matmul(dequantized(call, 0, -2), dequantized(call, 3, -1)), 6, -2);
    });
    registry.add("ConvInteger", lowerIntegerConv);
    registry.add("MatMulInteger", [](OnnxCall& call) {
        return cast(matmul(centredInput(call, 0, 2, -2), centredInput(call, 1, 3, -1)), TensorType::INT32);
    });
}

} // namespace circlet::lower::onnx
