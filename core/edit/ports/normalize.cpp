// In a float graph as much as is exact goes into the first layers, and the rest becomes a SUB and a MUL.
// Quantised weights would have to be rounded again, so they stay. A 1×1 DEPTHWISE_CONV_2D stands in front of
// them instead, which keeps the model free of floats and rounds only once, onto the grid that the graph
// always read.
#include "core/edit/ports/normalize.h"

#include "core/edit/ports/first_layers.h"
#include "core/edit/quantized/real_values.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <fmt/format.h>

namespace circlet::ports {
namespace {

using quantized::Encoding;

constexpr const char* gainSuffix = "inverse_deviation";

/// One finite value, or one for each channel.
std::optional<std::vector<double>> channelValues(const Model& model, TensorId id, const Shape& dims,
                                                 int axis) {
    const std::optional<Array> values = smallConstant(model, id);
    if (!values || values->type() != TensorType::FLOAT32 || values->size() == 0 ||
        values->shape().size() > dims.size()) {
        return std::nullopt;
    }
    const std::int64_t own = axis - (std::ssize(dims) - std::ssize(values->shape()));
    const bool isPerChannel =
        own >= 0 && values->shape()[own] == values->size() && dims[axis] == values->size();
    const std::vector<double> numbers = values->toDoubles();
    const bool isFinite = std::ranges::all_of(numbers, [](double each) { return std::isfinite(each); });
    return isFinite && (values->size() == 1 || isPerChannel) ? std::optional(numbers) : std::nullopt;
}

/// x ↦ x × gain + offset
std::optional<Scaling> scalingOf(const std::vector<double>& gain, const std::vector<double>& offset) {
    if (std::ranges::min(gain) <= 0) {
        return std::nullopt;
    }
    return Scaling{offset, gain}.inverse();
}

std::optional<Scaling> scalingAt(const Port& input, OpId id, int axis) {
    const Model& model = input.model();
    const Operator& op = model.op(id);
    const Opcode opcode = model.opcode(op);
    if (fusedActivation(model, id) != Activation::NONE || !model.contains(op.input(1))) {
        return std::nullopt;
    }
    // Only ours, since another one's input was rounded as its author meant it to be.
    if (opcode == Opcode::DEPTHWISE_CONV_2D &&
        model.tensor(op.input(1)).name.find(std::string("/") + gainSuffix) != std::string::npos) {
        const Shape shape{1, 1, 1, input.tensor().dims().empty() ? 0 : input.tensor().dims().back()};
        const bool isIntact = model.tensor(op.input(1)).shape == shape && shape[3] > 0 &&
                              smallConstant(model, op.input(1)) && smallConstant(model, op.input(2)) &&
                              model.tensor(op.input(2)).shape == Shape{shape[3]} &&
                              model.tensor(op.output()).shape == input.tensor().shape;
        const auto real = [&](std::size_t slot) {
            return quantized::realValuesOf(model, op.input(slot)).toDoubles();
        };
        const std::optional<Scaling> scaling = isIntact ? scalingOf(real(1), real(2)) : std::nullopt;
        return scaling && (scaling->size() == 1 || axis == 3) ? scaling : std::nullopt;
    }
    const bool isSecond = op.input(0) != input.id();
    const auto values = channelValues(model, op.input(isSecond ? 0 : 1), input.tensor().dims(), axis);
    if (!values || input.tensor().type != TensorType::FLOAT32) {
        return std::nullopt;
    }
    switch (opcode) {
    case Opcode::MUL: return scalingOf(*values, {0});
    case Opcode::ADD: return scalingOf({1}, *values);
    case Opcode::SUB: return isSecond ? std::nullopt : std::optional(Scaling{*values, {1}});
    default: return std::nullopt;
    }
}

/// Shaped to broadcast along the channels.
Array alongChannels(const std::vector<double>& values, const Port& input, int axis) {
    Shape shape;
    if (values.size() > 1) {
        shape.assign(input.tensor().shape.size() - static_cast<std::size_t>(axis), 1);
        shape[0] = std::ssize(values);
    }
    return Array::of(shape, asFloats(values));
}

bool insertDepthwise(Port& input, int axis, const Scaling& scaling, const Encoding& outer) {
    const Shape dims = input.tensor().dims();
    const TensorType type = input.tensor().type;
    // UINT8 weights have one scale, which holds only one deviation exactly.
    const bool hasKernel =
        type == TensorType::INT8 || (type == TensorType::UINT8 && scaling.deviation.size() == 1);
    if (!hasKernel || elementSize(outer.type) != 1 || dims.size() != 4 || dims[3] <= 0 ||
        (axis != 3 && scaling.size() > 1)) {
        return false;
    }
    const Encoding raw = outer.as(type);
    const auto largest = static_cast<double>(rangeOf(type).maximum);
    Quantization ofWeights{.quantizedDimension = type == TensorType::INT8 ? 3 : 0};
    std::vector<double> offsets;
    for (std::size_t channel = 0; std::cmp_less(channel, dims[3]); ++channel) {
        if (type == TensorType::INT8 || channel == 0) {
            ofWeights.scale.push_back(static_cast<float>(1 / (largest * scaling.deviationAt(channel))));
            ofWeights.zeroPoint.push_back(0);
        }
        offsets.push_back(scaling.apply(0, channel));
        if (std::abs(scaling.meanAt(channel)) / raw.grid.scale * largest > INT32_MAX / 2) {
            return false;
        }
    }
    Quantization ofBias = accumulatorQuantization(raw.grid.quantization(), ofWeights);
    ofBias.quantizedDimension = 0;
    const TensorId weights =
        input.constant(gainSuffix, Array::filled(type, {1, 1, 1, dims[3]}, largest), ofWeights);
    const TensorId bias = input.constant(
        "offset", quantize(Array::of({dims[3]}, asFloats(offsets)), TensorType::INT32, ofBias), ofBias);
    input.insert(Opcode::DEPTHWISE_CONV_2D, {weights, bias}, "normalized",
                 [&](Tensor& tensor) { raw.applyTo(tensor); },
                 {{"depth_multiplier", 1}, {"padding", Padding::VALID}});
    return true;
}

/// Whether it moves no value of the grid by a noticeable part of a step.
bool isNegligible(const Scaling& scaling, const Encoding& encoding) {
    for (std::size_t channel = 0; channel < scaling.size(); ++channel) {
        for (const double end : {encoding.range().lowest, encoding.range().highest}) {
            if (std::abs(scaling.apply(end, channel) - end) > 0.02 * encoding.grid.scale) {
                return false;
            }
        }
    }
    return true;
}

} // namespace

Scaling takeScalingOff(Port& input, int axis) {
    Scaling taken;
    for (OpId id = input.neighbour(); id.valid(); id = input.neighbour()) {
        const std::optional<Scaling> scaling = scalingAt(input, id, axis);
        if (!scaling) {
            break;
        }
        taken = taken.then(*scaling);
        input.absorb(id);
        // A quantised graph may lie behind it.
        if (input.tensor().type == TensorType::FLOAT32) {
            input.absorbConversion();
        }
    }
    return taken;
}

void addScaling(EditCall& call, Port& input, int axis, const Scaling& scaling, const Encoding& outer) {
    const Encoding inner = input.encoding().value_or(Encoding());
    if (inner.isQuantized() ? isNegligible(scaling, inner) : scaling.isIdentity()) {
        return;
    }
    const auto note = [&](std::string_view text) {
        call.addNote(fmt::format("{} {}", script::shown(input.tensor().name), text));
    };
    if (inner.isQuantized() && insertDepthwise(input, axis, scaling, outer)) {
        note("is normalised by a DEPTHWISE_CONV_2D in front, since quantised weights cannot take that "
             "exactly");
        return;
    }
    input.convertTo({});
    if (foldScaling(call, input.id(), axis, scaling)) {
        note("is normalised by the weights and the bias of the first layer");
        return;
    }
    const Scaling division{{0}, scaling.deviation};
    const bool foldsDivision = foldScaling(call, input.id(), axis, division);
    if (!foldsDivision && scaling.scales()) {
        input.insert(Opcode::MUL,
                     {input.constant(gainSuffix, alongChannels(division.inverse().deviation, input, axis))},
                     "normalized");
    }
    if (scaling.shifts()) {
        input.insert(Opcode::SUB, {input.constant("mean", alongChannels(scaling.mean, input, axis))},
                     "centred");
    }
    if (foldsDivision) {
        note(fmt::format("has its mean taken by a SUB in front, since the first layer pads its borders{}",
                         scaling.scales() ? "; the deviation is in that layer's weights" : ""));
    } else {
        note(fmt::format(
            "is normalised by {} in front, in float, since it meets no first layer with FLOAT32 weights",
            !scaling.shifts()  ? "a MUL"
            : scaling.scales() ? "a SUB and a MUL"
                               : "a SUB"));
    }
}

} // namespace circlet::ports
