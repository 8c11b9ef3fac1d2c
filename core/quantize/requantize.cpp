#include "core/quantize/requantize.h"

#include "core/analysis/checked_run.h"
#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/edit/legalize.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/passes/rewriter.h"
#include "core/quantize/fitting.h"
#include "core/quantize/outcome.h"
#include "core/quantize/rewriting.h"
#include "core/syntax/values.h"

namespace circlet::quantizer {
namespace {

/// Converters leave scales on indices and shapes too.
bool holdsReals(const Model& model, TensorId id) {
    const auto isBias = [&](const Use& use) {
        const OperatorDefinition* definition = findDefinition(model, use.op);
        const Operand* operand =
            definition != nullptr ? definition->input(static_cast<std::size_t>(use.slot)) : nullptr;
        return operand != nullptr && operand->role == Role::Bias;
    };
    return holdsQuantizedValues(model.tensor(id)) ||
           (quantized::storesQuantized(model.tensor(id)) && std::ranges::any_of(model.consumers(id), isBias));
}

/// Throws if there is none, or if an operator would compute something else on other stored numbers.
std::vector<TensorId> quantizedTensors(const Model& model) {
    std::vector<TensorId> ids;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            if (hasDetailedQuantization(model.tensor(id))) {
                fail("{} is quantised in blocks or in a way of its own, which Circlet cannot change",
                     script::describe(model, Object::of(id)));
            }
        }
        std::ranges::copy_if(model.tensors(subgraph), std::back_inserter(ids),
                             [&](TensorId id) { return holdsReals(model, id); });
    }
    for (const OpId id : allOperators(model)) {
        const OperatorDefinition* definition = findDefinition(model, id);
        const auto isQuantized = [&](TensorId operand) {
            return operand.valid() && holdsReals(model, operand);
        };
        if ((definition == nullptr || !definition->isChecked() || definition->opcode == Opcode::CAST) &&
            (std::ranges::any_of(model.op(id).inputs, isQuantized) ||
             std::ranges::any_of(model.op(id).outputs, isQuantized))) {
            fail("{} {} may depend on the stored numbers of its quantised tensors, so they cannot change",
                 objectName(model, Object::of(id)), script::describe(model, Object::of(id)));
        }
    }
    return ids;
}

void removeNeedlessConversion(passes::Rewriter& rewriter, OpId id) {
    const TensorId input = rewriter.input(id);
    const TensorId output = rewriter.output(id);
    const auto encoding = [&](TensorId tensor) { return quantized::encodingOf(rewriter.model(), tensor); };
    if (!quantized::isConversion(rewriter.model(), id) || !encoding(input) ||
        encoding(input) != encoding(output)) {
        return;
    }
    // Either may be the one that stays, and only the side that was quantised knows the range.
    const auto& [known, other] = rewriter.model().tensor(input).quantization &&
                                         !rewriter.model().tensor(input).quantization->min.empty()
                                     ? std::pair(input, output)
                                     : std::pair(output, input);
    const Shared<Quantization> recorded = rewriter.model().tensor(known).quantization;
    rewriter.editor().changeTensor(other, [&](Tensor& tensor) { tensor.quantization = recorded; });
    rewriter.note(id, "converts nothing");
    if (rewriter.canForward(output, input)) {
        rewriter.forward(output, input);
    } else {
        rewriter.replace(id, Opcode::MAXIMUM, {input, input});
    }
}

Model withoutNeedlessConversions(const Model& model) {
    const passes::Scope everything;
    const OptimizeOptions options;
    passes::Rewriter rewriter(model, everything, options);
    rewriter.applyEverywhere(removeNeedlessConversion);
    return rewriter.model();
}

/// Converters drop a RELU whose work the ends of the grid do anyway.
bool restoreImpliedActivation(Editor& editor, OpId id, const Range& range) {
    const Model& model = editor.model();
    if (!id.valid() || range.lowest < 0 || !hasTrait(model, id, Trait::FusesActivation) ||
        fusedActivation(model, id) != Activation::NONE) {
        return false;
    }
    setOption(editor, id, "fused_activation_function",
              std::abs(range.highest - 6) < 0.01 ? Activation::RELU6 : Activation::RELU);
    return true;
}

Model shifted(const Model& model, std::span<const TensorId> ids, TensorType to) {
    Editor editor(model);
    for (const TensorId id : ids) {
        const std::int64_t shift = rangeOf(to).minimum - rangeOf(model.tensor(id).type).minimum;
        if (model.isConstant(id)) {
            const Array stored = readConstant(model, id);
            std::vector<std::int64_t> values = stored.toIntegers();
            std::ranges::for_each(values, [&](std::int64_t& value) { value += shift; });
            writeConstant(editor, id, Array::ofIntegers(to, stored.shape(), values));
        }
        editor.changeTensor(id, [&](Tensor& tensor) {
            tensor.type = to;
            Quantization& quantization = tensor.quantization.edit();
            quantization.zeroPoint.resize(quantization.scale.size(), Grid::of(quantization).zeroPoint);
            std::ranges::for_each(quantization.zeroPoint, [&](std::int64_t& zero) { zero += shift; });
        });
    }
    return withoutNeedlessConversions(editor.model());
}

/// TFLite's own kernel takes a zero point in INT8 weights, but its delegates compute wrongly with one.
std::optional<std::string> objectionToZeroPoints(const Model& model, OpId id) {
    const Tensor* weights = quantized::accumulatorOf(model, id)
                                ? model.findTensor(tensorInRole(model, id, Role::Weights))
                                : nullptr;
    if (weights != nullptr && weights->type == TensorType::INT8 &&
        std::ranges::any_of(weights->quantization->zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        return "INT8 weights need zero points of 0";
    }
    return std::nullopt;
}

/// By way of float. What was in float or in 16 bits stays so, if the target takes that.
Model roundedAgain(const Model& model, const Scheme& scheme, Target target, std::vector<std::string>& notes,
                   const Progress& progress) {
    const TensorType to = scheme.activationType(Precision::Bits8);
    Wishes wishes{.inputType = to, .outputType = to};
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::copy_if(model.tensors(subgraph), std::inserter(wishes.floatEnds, wishes.floatEnds.end()),
                             [&](TensorId id) { return isFloat32(model, id); });
    }
    for (const OpId id : allOperators(model)) {
        const TensorId output = model.op(id).output();
        if (isFloat32(model, output)) {
            wishes.floats.push_back(id);
        } else if (output.valid() && model.tensor(output).type == TensorType::INT16) {
            wishes.exact[id] = {Precision::Bits16};
        }
    }
    std::vector<std::string> unused;
    Outcome outcome =
        outcomeOf(study(inFloat(model, unused), {.scheme = &scheme, .target = target, .progress = progress}),
                  wishes, progress);
    std::ranges::for_each(wishes.floats, [&](OpId id) { outcome.plan.choices.erase(id); });
    std::ranges::copy(floatOperatorNotes(model, outcome), std::back_inserter(notes));
    return outcome.model;
}

} // namespace

void makeWeightsPlain(Editor& editor) {
    const Model& model = editor.model();
    for (const OpId id : allOperators(model)) {
        const Operator op = model.op(id);
        if (model.opcode(id) == Opcode::DENSIFY && model.isConstant(op.input(0)) &&
            !model.isOutput(op.output())) {
            writeConstant(editor, op.output(), readConstant(model, op.input(0)));
            removeWithLeftovers(editor, id);
        } else if (canWidenWeights(model, id)) {
            widenWeights(editor, id);
        }
    }
}

Model inFloat(const Model& model, std::vector<std::string>& notes) {
    requireRunnable(model);
    Editor editor(model);
    makeWeightsPlain(editor);
    const Model plain = editor.model();
    std::int64_t restored = 0;
    for (const TensorId id : quantizedTensors(plain)) {
        Shared<Quantization> recorded;
        if (plain.isConstant(id)) {
            writeConstant(editor, id, quantized::realValuesOf(plain, id));
        } else if (const std::optional<Encoding> encoding = quantized::quantizedEncodingOf(plain, id)) {
            const Range range = encoding->range();
            recorded = Quantization{.min = {static_cast<float>(range.lowest)},
                                    .max = {static_cast<float>(range.highest)}};
            restored += restoreImpliedActivation(editor, plain.producer(id), range) ? 1 : 0;
        }
        editor.changeTensor(id, [&](Tensor& tensor) {
            tensor.type = TensorType::FLOAT32;
            tensor.quantization = recorded;
        });
    }
    if (editor.model().isSameValue(model)) {
        fail("nothing in the model is quantised");
    }
    for (const OpId id : allOperators(plain)) {
        Operator op = editor.model().op(id);
        quantized::dropIntegerSettings(op);
        setWithoutLeftovers(editor, id, std::move(op));
    }
    if (restored > 0) {
        notes.push_back(
            fmt::format("{} got a RELU or RELU6, whose work the ends of a quantised range had done.",
                        counted(restored, "operator")));
    }
    notes.emplace_back(
        "The weights keep their rounding, and activations are no longer clipped to their ranges.");
    return withoutNeedlessConversions(editor.model());
}

Model requantized(const Model& model, TensorType to, Target target, std::vector<std::string>& notes,
                  const Progress& progress) {
    requireRunnable(model, progress);
    const TensorType from = to == TensorType::INT8 ? TensorType::UINT8 : TensorType::INT8;
    std::vector<TensorId> ids = quantizedTensors(model);
    std::erase_if(ids, [&](TensorId id) { return model.tensor(id).type != from; });
    if (std::ranges::all_of(ids, [&](TensorId id) { return model.isConstant(id); })) {
        fail("the model has no quantised {} activation to turn into {}", nameOf(from), nameOf(to));
    }
    const Scheme& scheme = schemeNamed(nameOf(to));
    Model exact = shifted(model, ids, to);
    const std::vector<Target> judges = judgesOf(scheme, target);
    for (const OpId id : allOperators(exact)) {
        const std::optional<std::string> ofJudges = objectionTo(model, exact, id, judges);
        if (const std::optional<std::string> objection =
                ofJudges ? ofJudges : objectionToZeroPoints(exact, id)) {
            notes.push_back(fmt::format(
                "The weights were rounded again, since adding or taking 128 is not enough: {}.", *objection));
            return roundedAgain(model, scheme, target, notes, progress);
        }
    }
    return exact;
}

} // namespace circlet::quantizer
