#include "core/lower/session.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

namespace circlet::lower::torch {
namespace {

Steps stepsOf(AtenCall& call) {
    const char* zeroPoint = call.has("zero_points") ? "zero_points" : "zero_point";
    return {call.tensorAs(call.has("scales") ? "scales" : "scale", TensorType::FLOAT32),
            call.has(zeroPoint) ? call.tensor(zeroPoint) : Value(), call.integer("axis", 0)};
}

IntegerRange rangeAskedFor(AtenCall& call) {
    return {call.integer("quant_min"), call.integer("quant_max")};
}

Results lowerQuantize(AtenCall& call) {
    return call.scope().session().quantized().quantize(call.tensor("input"), stepsOf(call), call.resultType(),
                                                       rangeAskedFor(call));
}

Results lowerDequantize(AtenCall& call) {
    call.ignore({"quant_min", "quant_max", "out_dtype"});
    return call.scope().session().quantized().dequantize(call.tensor("input"), stepsOf(call));
}

TensorType narrowestFor(IntegerRange range) {
    using enum TensorType;
    for (const TensorType type : {INT8, UINT8, INT16, UINT16}) {
        if (rangeOf(type).minimum <= range.minimum && range.maximum <= rangeOf(type).maximum) {
            return type;
        }
    }
    return INT32;
}

Results lowerFakeQuantize(AtenCall& call) {
    if (call.has("fake_quant_enabled") && call.real("fake_quant_enabled") == 0) {
        call.refuse("fake_quant_enabled", "is off");
    }
    QuantizedValues& values = call.scope().session().quantized();
    const IntegerRange range = rangeAskedFor(call);
    const Steps steps = stepsOf(call);
    return values.dequantize(values.quantize(call.tensor(), steps, narrowestFor(range), range), steps);
}

} // namespace

void addQuantization(Registry& registry) {
    registry.add("quantized_decomposed.quantize_per_tensor quantized_decomposed.quantize_per_channel",
                 lowerQuantize);
    registry.add("quantized_decomposed.dequantize_per_tensor quantized_decomposed.dequantize_per_channel",
                 lowerDequantize);
    registry.add("fake_quantize_per_tensor_affine fake_quantize_per_channel_affine "
                 "fake_quantize_per_tensor_affine_cachemask fake_quantize_per_channel_affine_cachemask "
                 "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams",
                 lowerFakeQuantize);
}

} // namespace circlet::lower::torch
