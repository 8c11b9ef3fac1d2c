// What convolutions and matrix products ask of the types and quantisation of input, weights and bias.

#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/common.h"

#include <fmt/format.h>

#include <cmath>

namespace circlet::ops {
namespace {

/// Converters round the product of the two scales in different ways.
constexpr double scaleTolerance = 0.02;

struct WeightedInputs {
    Slot input;
    Slot weights;
    Slot bias;
    int channelAxis;
};

void reportAgainstInput(RuleCall& call, const WeightedInputs& slots, Slot slot, TypeSet allowed) {
    const std::string reason = fmt::format("since {} is {}", call.definition().inputName(slots.input),
                                           nameOf(call.in(slots.input).type.value_or(TensorType::FLOAT32)));
    call.reportTypeMismatch(slot, allowed, slots.input, reason);
}

void checkWeightedTypes(RuleCall& call, const WeightedInputs& slots) {
    // Float input goes with any weights: narrow ones are dequantised as they are used.
    const bool quantized = call.hasType(slots.input, narrowIntegerTypes);
    if (quantized && call.hasType(slots.weights, floatTypes | blockTypes)) {
        reportAgainstInput(call, slots, slots.weights, quantizedTypes);

    } else if (quantized && call.hasType(slots.bias, floatTypes | narrowIntegerTypes) &&
               !call.hasType(slots.bias, {TensorType::INT16})) {
        reportAgainstInput(call, slots, slots.bias, indexTypes);
    }
}

void checkChannelAxis(RuleCall& call, const WeightedInputs& slots) {
    const auto& quantization = call.in(slots.weights).quantization;
    if (!quantization || quantization->scale.size() < 2) {
        return;
    }
    const int axis = quantization->quantizedDimension;
    // Scales that fit no dimension are wrong in the tensor itself.
    if (axis != slots.channelAxis && axis >= 0 &&
        call.dim(slots.weights, axis) == std::ssize(quantization->scale)) {
        Diagnostic diagnostic = call.inputProblem(
            Code::QUANTIZATION_AXIS, slots.weights, "is quantised along dimension", std::to_string(axis),
            fmt::format("it must be dimension {}, the output channels", slots.channelAxis));
        diagnostic.place.field = "quantized_dimension";
        call.report(std::move(diagnostic));
    }
}

void checkBiasScale(RuleCall& call, const WeightedInputs& slots) {
    const auto& input = call.in(slots.input).quantization;
    const auto& filter = call.in(slots.weights).quantization;
    const auto& offset = call.in(slots.bias).quantization;
    if (!input || !filter || !offset) {
        return;
    }
    const std::size_t channels = std::max(filter->scale.size(), offset->scale.size());
    for (std::size_t channel = 0; channel < channels; ++channel) {
        const float expected = input->scale[0] * filter->scale[std::min(channel, filter->scale.size() - 1)];
        const float found = offset->scale[std::min(channel, offset->scale.size() - 1)];
        if (expected > 0 && std::abs(found - expected) > scaleTolerance * expected) {
            const std::string where = channels > 1 ? fmt::format(" in channel {}", channel) : "";
            Diagnostic diagnostic = call.inputProblem(
                Code::BIAS_SCALE, slots.bias, "has scale", formatNumber(found) + where,
                fmt::format("kernels take it to be {}, the input's scale times the weights'",
                            formatNumber(expected)));
            diagnostic.place.field = "scale";
            diagnostic.expected = formatNumber(expected);
            call.warn(std::move(diagnostic));
            return;
        }
    }
}

} // namespace

bool lacksScale(const Tensor& tensor) {
    const auto& table = tensor.quantization;
    return !table || (table->scale.empty() && table->zeroPoint.empty() &&
                      table->details.kind == QuantizationDetails::Kind::None);
}

void requireScale(RuleCall& call, Slot slot) {
    if (!call.thorough() || !call.hasType(slot, narrowIntegerTypes)) {
        return;
    }
    const Tensor* tensor = call.model().findTensor(call.op().input(slot));
    if (tensor == nullptr || !lacksScale(*tensor)) {
        return;
    }
    Diagnostic diagnostic =
        call.inputProblem(Code::QUANTIZATION_MISSING, slot, "is", nameOf(tensor->type) + " with no scale",
                          "it needs a scale and a zero point to stand for real numbers");
    diagnostic.place.field = "quantization";
    call.report(std::move(diagnostic));
}

void checkWeighted(RuleCall& call) {
    const auto slotOf = [&](Role role) { return static_cast<Slot>(call.definition().slotOf(role)); };
    const WeightedInputs slots{slotOf(Role::Data), slotOf(Role::Weights), slotOf(Role::Bias),
                               call.definition().quantization.weightAxis.value_or(0)};
    // No runtime computes on 4-bit activations, so nothing says what goes with them.
    const bool hasScheme = !call.hasType(slots.input, {TensorType::INT4, TensorType::UINT4});
    if (hasScheme && !call.failed()) {
        checkWeightedTypes(call, slots);
    }
    if (hasScheme && !call.failed()) {
        requireScale(call, slots.weights);
        checkChannelAxis(call, slots);
    }
    if (call.thorough() && call.hasType(slots.input, narrowIntegerTypes)) {
        checkBiasScale(call, slots);
    }
    call.requireCount(slots.bias, call.dim(slots.weights, slots.channelAxis), "one for each output channel");
}

} // namespace circlet::ops
