// An operator on quantised tensors is lowered as its float form between a dequantisation and a quantisation.

#include "core/builder/formula/functions.h"
#include "core/builder/formula/layers.h"
#include "core/lower/onnx/operators/windows.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

namespace circlet::lower::onnx {
namespace {

QuantizedValues& valuesOf(OnnxCall& call) {
    return call.scope().session().quantized();
}

/// The scale at `index`, and the zero point after it.
Steps stepsAt(OnnxCall& call, std::size_t index, std::int64_t axis) {
    return {call.input(index), call.optionalInput(index + 1), axis, call.integer("block_size", 0)};
}

/// The scale and the zero point follow the input.
Value dequantized(OnnxCall& call, std::size_t index, std::int64_t axis = 1) {
    return valuesOf(call).dequantize(call.input(index), stepsAt(call, index + 1, axis));
}

/// By the scale at `index`. Without a zero point after it, the result has the type `otherwise`.
Value quantizedBy(OnnxCall& call, const Value& x, std::size_t index, TensorType otherwise,
                  std::int64_t axis = 1) {
    const Steps steps = stepsAt(call, index, axis);
    const TensorType type = steps.zeroPoint ? steps.zeroPoint.type() : otherwise;
    if (!isInteger(type)) {
        fail("it quantises to {}", nameOf(type));
    }
    if (!valuesOf(call).hasFourBits(steps.zeroPoint)) {
        return valuesOf(call).quantize(x, steps, type);
    }
    return valuesOf(call).quantize(x, steps, type,
                                   rangeOf(type == TensorType::INT8 ? TensorType::INT4 : TensorType::UINT4));
}

/// To the type of input 0.
Value requantized(OnnxCall& call, const Value& x, std::size_t index, std::int64_t axis = 1) {
    return quantizedBy(call, x, index, call.input().type(), axis);
}

Results lowerQuantize(OnnxCall& call) {
    // The first concerns only 8-bit floats.
    call.ignore({"saturate", "precision"});
    const bool namesType = !call.has(2) && call.integer("output_dtype", 0) != 0;
    call.ignore({"output_dtype"});
    return quantizedBy(call, cast(call.input(), TensorType::FLOAT32), 1,
                       namesType ? call.elementType("output_dtype") : TensorType::UINT8,
                       call.integer("axis", 1));
}

Results lowerDequantize(OnnxCall& call) {
    // Every float is computed as FLOAT32.
    call.ignore({"output_dtype"});
    return dequantized(call, 0, call.integer("axis", 1));
}

Results lowerDynamicQuantize(OnnxCall& call) {
    constexpr double levels = 255;
    const Value x = call.input();
    const Value lowest = minimum(reduce(Opcode::REDUCE_MIN, x, axesFrom(0, x.rank()), false), 0);
    const Value range = maximum(reduce(Opcode::REDUCE_MAX, x, axesFrom(0, x.rank()), false), 0) - lowest;
    const Value scale = where(equal(range, 0), 1, range / levels);
    const Value zeroPoint = emit(Opcode::ROUND, {clipped(-lowest / scale, 0, levels)});
    return Values{valuesOf(call).quantize(x, {scale, zeroPoint}, TensorType::UINT8), scale,
                  cast(zeroPoint, TensorType::UINT8)};
}

/// A bias at the scale of the sums: that of input 0, at 1, times that of the weights, at 4.
Value biasAt(OnnxCall& call, std::size_t index) {
    return call.has(index) ? cast(call.input(index), TensorType::FLOAT32) * call.input(1) * call.input(4)
                           : Value();
}

/// The input at `index` less the zero point two places on, as FLOAT32.
Value centred(OnnxCall& call, std::size_t index, std::int64_t axis) {
    const Value x = call.input(index);
    const Value zeroPoint = call.optionalInput(index + 2);
    const Shape each = zeroPoint && zeroPoint.rank() == 1 ? zeroPoint.dims() : Shape();
    return valuesOf(call).dequantize(
        x, {call.constant(Array::filled(TensorType::FLOAT32, each, 1)), zeroPoint, axis});
}

Results lowerGemm(OnnxCall& call) {
    const bool transposesWeights = call.flag("transB");
    const Value a = call.flag("transA") ? transposed(dequantized(call, 0)) : dequantized(call, 0);
    const Value result =
        multiply(a, dequantized(call, 3, transposesWeights ? 0 : 1), transposesWeights, biasAt(call, 6)) *
        call.real("alpha", 1);
    return call.has(7) ? requantized(call, result, 7) : result;
}

Lower arithmetic(Opcode opcode) {
    return [opcode](OnnxCall& call) {
        return requantized(call, binary(opcode, dequantized(call, 0), dequantized(call, 3)), 6);
    };
}

Lower ofOneInput(Value (*function)(OnnxCall&, const Value&)) {
    return [function](OnnxCall& call) {
        if (call.flag("channels_last")) {
            call.refuse("channels_last");
        }
        return requantized(call, function(call, dequantized(call, 0)), 3);
    };
}

Value softmaxOf(OnnxCall& call, const Value& x) {
    const std::int64_t axis = x.axis(call.integer("axis", -1));
    if (call.integer("opset", 13) < 13 && axis != x.rank() - 1) {
        call.refuse("opset", "makes it work on several axes");
    }
    return softmax(x, axis);
}

Results lowerConcat(OnnxCall& call) {
    Values parts;
    for (std::size_t index = 2; index < call.inputCount(); index += 3) {
        parts.push_back(dequantized(call, index));
    }
    return quantizedBy(call, concat(parts, call.integer("axis")), 0, call.input(2).type());
}

/// Each byte of a constant as two integers, the low half first.
Value inHalves(OnnxCall& call, std::size_t index, std::int64_t rows, std::int64_t columns) {
    const Array bytes = call.constantInput(index);
    if (bytes.type() != TensorType::UINT8) {
        fail("its input {} does not hold bytes", index);
    }
    const Array halves =
        Array(TensorType::UINT4, {2 * bytes.size()}, bytes.block()).converted(TensorType::UINT8);
    return slice(reshape(call.input(index).derived(halves), {rows, -1}), 1, 0, columns);
}

Results lowerFourBitProduct(OnnxCall& call) {
    // It allows a runtime less precision, and never asks for it.
    call.ignore({"accuracy_level"});
    if (call.integer("bits", 4) != 4) {
        call.refuse("bits");
    }
    const std::int64_t rows = call.integer("N");
    const std::int64_t blockSize = call.integer("block_size");
    const std::int64_t blocks = quotient(call.integer("K") + blockSize - 1, blockSize).fixed();
    const Value integers = inHalves(call, 1, rows, blocks * blockSize);
    valuesOf(call).noteFourBits(integers);
    const Value zeroPoints = call.has(3) ? inHalves(call, 3, rows, blocks)
                                         : call.constant(Array::filled(TensorType::UINT8, {rows, blocks}, 8));
    const Value weights = valuesOf(call).dequantize(
        integers, {reshape(call.input(2), {rows, blocks}), zeroPoints, 1, blockSize});
    return linear(call.input(), slice(weights, 1, 0, call.integer("K")), call.optionalInput(5));
}

} // namespace

void addQuantization(Registry& registry) {
    using V = const Value&;
    registry.add("QuantizeLinear com.microsoft.QuantizeLinear", lowerQuantize);
    registry.add("DequantizeLinear com.microsoft.DequantizeLinear", lowerDequantize);
    registry.add("DynamicQuantizeLinear", lowerDynamicQuantize);
    registry.add("QLinearConv", [](OnnxCall& call) {
        return requantized(call,
                           convolve(call, dequantized(call, 0), dequantized(call, 3, 0), biasAt(call, 8)), 6);
    });
    registry.add("QLinearMatMul", [](OnnxCall& call) {
        return requantized(call, matmul(dequantized(call, 0, -2), dequantized(call, 3, -1)), 6, -2);
    });
    registry.add("ConvInteger", [](OnnxCall& call) {
        return cast(emit(Opcode::ROUND, {convolve(call, centred(call, 0, 1), centred(call, 1, 0), {})}),
                    TensorType::INT32);
    });
    registry.add("MatMulInteger", [](OnnxCall& call) {
        return cast(matmul(centred(call, 0, -2), centred(call, 1, -1)), TensorType::INT32);
    });
    registry.add("com.microsoft.QGemm", lowerGemm);
    registry.add("com.microsoft.QLinearAdd", arithmetic(Opcode::ADD));
    registry.add("com.microsoft.QLinearMul", arithmetic(Opcode::MUL));
    registry.add("com.microsoft.QLinearConcat", lowerConcat);
    registry.add("com.microsoft.QLinearSoftmax", ofOneInput(softmaxOf));
    registry.add("com.microsoft.QLinearSigmoid", ofOneInput([](OnnxCall&, V x) { return sigmoid(x); }));
    registry.add("com.microsoft.QLinearLeakyRelu", ofOneInput([](OnnxCall& call, V x) {
                     return emit(Opcode::LEAKY_RELU, {x}, {{"alpha", call.real("alpha", 0.01)}});
                 }));
    registry.add("com.microsoft.QLinearAveragePool", ofOneInput([](OnnxCall& call, V x) {
                     return averaged(call, x, call.flag("count_include_pad"));
                 }));
    registry.add("com.microsoft.QLinearGlobalAveragePool", ofOneInput([](OnnxCall&, V x) {
                     return reduce(Opcode::MEAN, x, axesFrom(2, x.rank()), true);
                 }));
    registry.add("com.microsoft.MatMulNBits", lowerFourBitProduct);
}

} // namespace circlet::lower::onnx
