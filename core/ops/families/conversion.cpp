// Operators that change how values are stored.

#include "core/ops/codes.h"
#include "core/ops/rules/common.h"
#include "core/ops/rules/scales.h"

#include <algorithm>

namespace circlet::ops {
namespace {

void keepCastValues(RuleCall& call) {
    const auto& type = call.out().type;
    if (!call.in(0).values || !type || !indexTypes.contains(*type)) {
        return;
    }
    const IntegerRange range = rangeOf(*type);
    Values values = call.values(0);
    std::ranges::replace_if(
        values, [&](auto value) { return value < range.minimum || value > range.maximum; }, unknownValue);
    call.out().values = std::move(values);
}

void castRule(RuleCall& call) {
    sameShape(call);
    const auto from = call.options().choice<TensorType>("in_data_type");
    const auto to = call.options().choice<TensorType>("out_data_type");
    // Most converters leave both at their defaults, and the tensors decide.
    if (from == TensorType::FLOAT32 && to == TensorType::FLOAT32) {
        call.chooseType(anyType, to);
    } else {
        call.out().type = to;
        if (const auto& type = call.in(0).type; type && type != from) {
            call.correctOption("in_data_type", static_cast<std::int64_t>(*type), "the type of input");
        }
    }
    warnOfOtherScale(call, 0);
    keepCastValues(call);
}

void bitcastRule(RuleCall& call) {
    call.chooseType(numberTypes | boolType, call.in(0).type);
    const auto from = static_cast<std::int64_t>(elementSize(call.in(0).type.value_or(TensorType::STRING)));
    const auto to = static_cast<std::int64_t>(elementSize(call.out().type.value_or(TensorType::STRING)));
    if (from == 0 || to == 0) {
        return;
    }
    Shape output = call.shape(0);
    if (from > to) {
        output.push_back(from / to);
    } else if (from < to) {
        call.requireRank(0, 1, "since several elements make one");
        call.requireDim(0, -1, to / from, "the number of its elements in one of the output");
        output.pop_back();
    }
    call.setShape(std::move(output));
}

void quantizeRule(RuleCall& call) {
    call.chooseType(quantizedTypes | indexTypes, TensorType::INT8);
    sameShape(call);
    const Tensor* output = call.model().findTensor(call.op().output());
    if (call.thorough() && output != nullptr && narrowIntegerTypes.contains(output->type) &&
        lacksScale(*output)) {
        Diagnostic diagnostic =
            call.problem(Code::QUANTIZATION_MISSING,
                         "output of QUANTIZE is " + nameOf(output->type) +
                             " with no scale; it needs a scale and a zero point to stand for real numbers");
        diagnostic.place.tensor = call.op().output();
        diagnostic.place.output = 0;
        diagnostic.place.field = "quantization";
        call.report(std::move(diagnostic));
    }
}

void dequantizeRule(RuleCall& call) {
    call.chooseType(floatTypes, TensorType::FLOAT32);
    sameShape(call);
    requireScale(call, 0);
}

void fakeQuantRule(RuleCall& call) {
    sameShape(call);
    if (call.options().real("min") > call.options().real("max")) {
        call.rejectOption("min", "it must not be above max");
    }
}

} // namespace

void defineConversions(Registry& registry) {
    registry.begin(Family::Quantization);
    unary(registry.add(Opcode::QUANTIZE,
                       "Stores real values as integers, by the scale and zero point of the output: round(x / "
                       "scale) + zero point, saturated. Given a quantised input, it changes the scale or the "
                       "type."),
          realTypes | int32Type)
        .rule(quantizeRule);
    unary(registry.add(Opcode::DEQUANTIZE,
                       "Turns quantised integers into the real values that they stand for: scale × (x - zero "
                       "point). It also widens FLOAT16 weights to FLOAT32."),
          weightTypes | indexTypes)
        .rule(dequantizeRule);
    unary(registry.add(Opcode::FAKE_QUANT,
                       "Rounds floats to the levels that num_bits bits give between min and max, and leaves "
                       "them floats. Training uses it to imitate quantisation."),
          floatTypes)
        .range("num_bits", 2, 16)
        .initially("num_bits", 8)
        .initially("min", -6)
        .initially("max", 6)
        .rule(fakeQuantRule)
        .staysFloat();
    unary(registry.add(Opcode::CAST,
                       "Converts each element to the type of the output. Floats are rounded towards zero, "
                       "anything but zero becomes true, and quantisation is ignored."),
          anyType)
        .traits({Trait::FollowsValues})
        .rule(castRule);
    registry
        .add(Opcode::BITCAST,
             "Reads the same bytes as another type. If the two differ in size, a last dimension is "
             "added or used up.")
        .input(data("input", numberTypes | boolType))
        .rule(bitcastRule);
    registry.add(Opcode::DENSIFY, "Expands a constant that is stored in sparse form into an ordinary tensor.")
        .input(weights("input", anyType).sharingType().constant())
        .rule(sameShape);
}

} // namespace circlet::ops
