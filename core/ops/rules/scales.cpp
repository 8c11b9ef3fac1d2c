#include "core/ops/rules/scales.h"

#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/quantization.h"
#include "core/ops/codes.h"
#include "core/ops/rules/define.h"

#include <fmt/format.h>

namespace circlet::ops {
namespace {

/// Values that span fewer steps than this are all but one value.
constexpr double fewestSteps = 2;

/// Null unless it is a narrow integer with one positive scale. Converters leave scales on indices too.
const Tensor* onOneGrid(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && narrowIntegerTypes.contains(tensor->type) && tensor->isQuantized() &&
                   tensor->quantization->scale.size() == 1 && tensor->quantization->scale[0] > 0
               ? tensor
               : nullptr;
}

void warnIfCrushed(RuleCall& call, const Tensor& output, std::string_view source, double lowest,
                   double highest) {
    const float step = output.quantization->scale[0];
    if (highest - lowest >= fewestSteps * step) {
        return;
    }
    Diagnostic diagnostic = call.problem(
        Code::CRUSHED_VALUES,
        fmt::format(
            "{} of {} spans {:.3g} to {:.3g}, but one step of the output is {:.3g}, so its values are lost",
            source, call.definition().name, lowest, highest, step));
    diagnostic.place.tensor = call.op().output();
    diagnostic.place.output = 0;
    diagnostic.place.field = "scale";
    diagnostic.found = formatNumber(step);
    diagnostic.expected = fmt::format("far below {:.3g}", highest - lowest);
    call.warn(std::move(diagnostic));
}

void warnOfCrushedValues(RuleCall& call, const Tensor& output) {
    const OperatorDefinition& definition = call.definition();
    if (definition.quantization.output == QuantizationRule::Output::Fixed) {
        warnIfCrushed(call, output, "the result", definition.quantization.lowest,
                      definition.quantization.highest);
    }
    const bool rescales = definition.opcode == Opcode::QUANTIZE || definition.opcode == Opcode::CONCATENATION;
    for (Slot slot = 0; rescales && slot < call.inputCount(); ++slot) {
        // A constant with so small a range is a constant of zeros.
        if (const Tensor* input = onOneGrid(call.model(), call.op().input(slot));
            input != nullptr && !call.in(slot).constant) {
            const Grid grid = Grid::of(*input->quantization);
            const IntegerRange range = rangeOf(input->type);
            warnIfCrushed(call, output, definition.inputName(slot),
                          grid.realOf(static_cast<double>(range.minimum)),
                          grid.realOf(static_cast<double>(range.maximum)));
        }
    }
}

void warnIfSaturated(RuleCall& call, Slot slot) {
    constexpr std::int64_t piece = 1 << 20;
    const TensorId id = call.op().input(slot);
    const Tensor& bias = call.model().tensor(id);
    const std::int64_t size = bias.sparsity ? 0 : elementCount(bias.shape).value_or(0);
    const std::int64_t limit = rangeOf(bias.type).maximum;
    for (std::int64_t channel = 0; channel < size;) {
        for (const std::int64_t value :
             readConstantRange(call.model(), id, channel, std::min(piece, size - channel)).toIntegers()) {
            if (value >= limit || value <= -limit) {
                call.warn(call.inputProblem(
                    Code::BIAS_SATURATED, slot, "is", fmt::format("{} in channel {}", value, channel),
                    fmt::format("that is the end of {}'s range, so the real bias was probably cut off",
                                nameOf(bias.type))));
                return;
            }
            ++channel;
        }
    }
}

void warnOfSaturatedBiases(RuleCall& call, bool inFile) {
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        const Operand* operand = call.definition().input(slot);
        const TensorId id = call.op().input(slot);
        if (operand != nullptr && operand->role == Role::Bias && call.hasType(slot, indexTypes | int16Type) &&
            call.in(slot).constant && (call.model().data(id).file() != nullptr) == inFile &&
            !whyUnreadable(call.model(), id)) {
            warnIfSaturated(call, slot);
        }
    }
}

} // namespace

std::string scaleText(const Quantization& quantization) {
    return fmt::format("scale {} and zero point {}", formatNumber(quantization.scale[0]),
                       quantization.zeroPoint.empty() ? 0 : quantization.zeroPoint[0]);
}

void warnOfOtherScale(RuleCall& call, Slot slot) {
    const Tensor* input = call.thorough() ? onOneGrid(call.model(), call.op().input(slot)) : nullptr;
    const Tensor* output = input != nullptr ? onOneGrid(call.model(), call.op().output()) : nullptr;
    if (output != nullptr && Grid::of(*input->quantization) != Grid::of(*output->quantization)) {
        Diagnostic diagnostic = call.inputProblem(
            Code::QUANTIZATION_MISMATCH, slot, "has", scaleText(*input->quantization),
            "the operator copies its values into an output that has " + scaleText(*output->quantization));
        diagnostic.place.field = "quantization";
        diagnostic.expected = scaleText(*output->quantization);
        call.warn(std::move(diagnostic));
    }
}

void warnOfLostValues(RuleCall& call) {
    if (const Tensor* output = onOneGrid(call.model(), call.op().output())) {
        warnOfCrushedValues(call, *output);
    }
    warnOfSaturatedBiases(call, false);
}

std::vector<Diagnostic> checkBiasesInFile(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition == nullptr || definition->slotOf(Role::Bias) < 0) {
        return {};
    }
    const std::vector<TensorFacts> inputs = inputFacts(model, *definition, op);
    Inference result;
    RuleCall call(model, *definition, op, inputs, result, true);
    warnOfSaturatedBiases(call, true);
    for (Diagnostic& diagnostic : result.diagnostics) {
        diagnostic.place.op = id;
        diagnostic.place.subgraph = model.subgraphOf(id);
    }
    return std::move(result.diagnostics);
}

} // namespace circlet::ops
