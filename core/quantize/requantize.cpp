#include "core/quantize/requantize.h"

#include "core/analysis/checked_run.h"
#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/edit/legalize.h"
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
    // A float end has no range of its own.
    const TensorId end = rewriter.model().isInput(input) ? input : output;
    if (const TensorId other = end == input ? output : input;
        rewriter.isFloat32(end) && rewriter.model().tensor(other).quantization) {
        rewriter.editor().changeTensor(
            end, [&](Tensor& tensor) { tensor.quantization = rewriter.model().tensor(other).quantization; });
    }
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
        if (const std::optional<std::string> objection = objectionTo(model, exact, id, judges)) {
            notes.push_back(fmt::format(
                "The weights were rounded again, since adding or taking 128 is not enough: {}.", *objection));
            std::vector<std::string> unused;
            const auto typeOf = [&](const std::vector<TensorId>& ends) {
                return std::ranges::any_of(ends, [&](TensorId end) { return holdsReals(model, end); })
                           ? to
                           : TensorType::FLOAT32;
            };
            const Outcome outcome = outcomeOf(
                study(inFloat(model, unused), {.scheme = &scheme, .target = target, .progress = progress}),
                {.inputType = typeOf(model.subgraph(0).inputs),
                 .outputType = typeOf(model.subgraph(0).outputs)},
                progress);
            std::ranges::copy(floatOperatorNotes(outcome), std::back_inserter(notes));
            return outcome.model;
        }
    }
    return exact;
}

} // namespace circlet::quantizer
