//   a → DEQUANTIZE ┐
//   w → DEQUANTIZE ┴ CONV_2D → QUANTIZE   ⇒   a, w → CONV_2D
//
// One step makes an operator compute on integers, and puts a DEQUANTIZE behind it. A QUANTIZE that then
// follows a DEQUANTIZE reads the integers itself, or goes. An operator that only picks or moves values needs
// no scale of its own, so it takes that of the DEQUANTIZE before it or of the QUANTIZE after it.

#include "core/lower/finishing/integer_operators.h"

#include "core/base/text.h"
#include "core/edit/quantized/kernels.h"
#include "core/lower/tidy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/passes/rewriter.h"
#include "core/targets/record.h"

#include <algorithm>

namespace circlet::lower {
namespace {

using passes::Rewriter;
using quantized::Encoding;

/// The integers that a DEQUANTIZE makes this tensor of, or none.
TensorId storedBehind(const Rewriter& rewriter, TensorId id) {
    const OpId producer = rewriter.producer(id);
    return rewriter.opcode(producer) == Opcode::DEQUANTIZE ? rewriter.input(producer) : TensorId();
}

std::optional<Encoding> encodingBehind(const Rewriter& rewriter, TensorId id) {
    return quantized::quantizedEncodingOf(rewriter.model(), storedBehind(rewriter, id));
}

/// Whether it makes no difference if values are rounded before the operator or after it.
bool onlyPicks(const Rewriter& rewriter, OpId id) {
    return hasTrait(rewriter.model(), id, Trait::MovesData) ||
           rewriter.is(id, {Opcode::MAXIMUM, Opcode::MINIMUM, Opcode::MAX_POOL_2D});
}

std::vector<std::size_t> floatSlots(const Rewriter& rewriter, OpId id) {
    std::vector<std::size_t> slots =
        quantized::dataSlots(*findDefinition(rewriter.model(), id), rewriter.model().op(id));
    std::erase_if(slots, [&](std::size_t slot) { return !rewriter.isFloat32(rewriter.input(id, slot)); });
    return slots;
}

TensorId newTensor(Rewriter& rewriter, OpId id, TensorId like, const Encoding& encoding) {
    return rewriter.builderAt(id).tensor({}, encoding.type, rewriter.dims(like),
                                         encoding.grid.quantization());
}

TensorId storedAs(Rewriter& rewriter, OpId reader, TensorId id, const Encoding& encoding) {
    if (encodingBehind(rewriter, id) == encoding) {
        return storedBehind(rewriter, id);
    }
    if (rewriter.model().isConstant(id)) {
        const Quantization parameters = encoding.grid.quantization();
        return rewriter.builderAt(reader).weights(
            {}, quantize(readConstant(rewriter.model(), id), encoding.type, parameters), parameters);
    }
    const TensorId stored = newTensor(rewriter, reader, id, encoding);
    return rewriter.builderAt(reader).add(Opcode::QUANTIZE, {id}, {}, stored);
}

/// Gives a layer its stored weights, and a bias at the scale of its sums. False if they do not suit that.
bool storeWeights(Rewriter& rewriter, OpId id, const OperatorDefinition& definition, TensorType type) {
    const Model& model = rewriter.model();
    const auto weightsSlot = static_cast<std::size_t>(definition.slotOf(Role::Weights));
    const auto biasSlot = static_cast<std::size_t>(definition.slotOf(Role::Bias));
    const TensorId weights = storedBehind(rewriter, rewriter.input(id, weightsSlot));
    if (!model.isConstant(weights)) {
        return false;
    }
    const Tensor& tensor = model.tensor(weights);
    const Quantization& steps = *tensor.quantization;
    const auto channelAxis = normalizedAxis(*definition.quantization.weightAxis, std::ssize(tensor.shape));
    const bool isSymmetric = std::ranges::count(steps.zeroPoint, 0) == std::ssize(steps.zeroPoint);
    if ((steps.scale.size() > 1 && steps.quantizedDimension != channelAxis) ||
        (type != TensorType::UINT8 && !isSymmetric)) {
        return false;
    }
    rewriter.editor().setInput(id, weightsSlot, weights);
    const TensorId bias = rewriter.input(id, biasSlot);
    if (bias.isNone()) {
        return true;
    }
    const TensorId storedBias = storedBehind(rewriter, bias);
    if (!model.isConstant(bias) && !model.isConstant(storedBias)) {
        return false;
    }
    const Array reals = model.isConstant(bias) ? readConstant(model, bias)
                                               : dequantize(readConstant(model, storedBias),
                                                            *model.tensor(storedBias).quantization);
    const Quantization sums = quantized::accumulatorOf(model, id).value_or(Quantization());
    const Array wide = quantize(reals, TensorType::INT64, sums);
    const TensorType biasType = type == TensorType::INT16 ? TensorType::INT64 : TensorType::INT32;
    if (!wide.fitsExactly(biasType)) {
        return false;
    }
    rewriter.editor().setInput(id, biasSlot,
                               rewriter.builderAt(id).weights({}, wide.converted(biasType), sums));
    return true;
}

void storeOutputs(Rewriter& rewriter, OpId id, const Encoding& encoding) {
    for (std::size_t slot = 0; slot < rewriter.model().op(id).outputs.size(); ++slot) {
        const TensorId real = rewriter.model().op(id).output(slot);
        const TensorId stored = newTensor(rewriter, id, real, encoding);
        if (!rewriter.model().isOutput(real)) {
            // Layers are known by the names of their results.
            const std::string name = rewriter.model().tensor(real).name;
            rewriter.editor().changeTensor(stored, [&](Tensor& tensor) { tensor.name = name; });
        }
        rewriter.editor().changeOperator(id, [&](Operator& op) { op.outputs[slot] = stored; });
        Builder& builder = rewriter.builderAt(id);
        builder.insertBefore(rewriter.model().next(id));
        builder.add(Opcode::DEQUANTIZE, {stored}, {}, real);
    }
}

bool hasKernel(const Rewriter& rewriter, OpId id) {
    std::vector<Diagnostic> problems = checkOperator(rewriter.model(), id);
    const bool onlyReads = quantized::onlyReadsModels(rewriter.target());
    recordOf(onlyReads ? Target::Tflite : rewriter.target()).check(rewriter.model(), id, problems);
    return std::ranges::none_of(problems, [](const Diagnostic& problem) {
        return problem.severity != Severity::Note && problem.code != Code::TARGET_VERSION;
    });
}

/// With `shared`, its inputs get the encoding of its results; otherwise they must be stored already.
bool computeOnIntegers(Rewriter& rewriter, OpId id, const Encoding& result, bool shared) {
    const Model before = rewriter.model();
    const OperatorDefinition& definition = *findDefinition(before, id);
    const std::vector<std::size_t> slots = floatSlots(rewriter, id);
    const auto isFloat = [&](TensorId output) { return rewriter.isFloat32(output); };
    const auto isStored = [&](std::size_t slot) {
        const auto encoding = encodingBehind(rewriter, rewriter.input(id, slot));
        return encoding && encoding->type == result.type;
    };
    if (slots.empty() || quantized::hasHiddenDemands(&definition) ||
        !std::ranges::all_of(before.op(id).outputs, isFloat) ||
        quantized::lacksIntegerKernel(definition, result.type, Format::Tflite) ||
        !(shared || std::ranges::all_of(slots, isStored))) {
        return false;
    }
    for (const std::size_t slot : slots) {
        const TensorId input = rewriter.input(id, slot);
        rewriter.editor().setInput(
            id, slot, shared ? storedAs(rewriter, id, input, result) : storedBehind(rewriter, input));
    }
    storeOutputs(rewriter, id, result);
    if (result.type == TensorType::INT16 && rewriter.is(id, {Opcode::ADD, Opcode::SUB})) {
        rewriter.setOption(id, "pot_scale_int16", false);
    }
    if ((definition.accumulates() && !storeWeights(rewriter, id, definition, result.type)) ||
        !hasKernel(rewriter, id)) {
        rewriter.editor().restore(before);
        return false;
    }
    rewriter.note(id, "computes on integers");
    for (const TensorId input : before.op(id).inputs) {
        rewriter.release(input, id);
    }
    return true;
}

void fuseQuantize(Rewriter& rewriter, OpId quantize) {
    const TensorId real = rewriter.input(quantize);
    const TensorId output = rewriter.output(quantize);
    if (const std::optional<Encoding> from = encodingBehind(rewriter, real)) {
        const TensorId stored = storedBehind(rewriter, real);
        if (rewriter.canForward(output, stored)) {
            rewriter.note(quantize, "undoes the DEQUANTIZE before it");
            rewriter.forward(output, stored);
        } else if (elementSize(from->type) == elementSize(rewriter.model().tensor(output).type)) {
            rewriter.note(quantize, "rescales integers");
            rewriter.setInput(quantize, 0, stored);
        }
        return;
    }
    const OpId id = rewriter.privateProducer(real);
    const std::optional<Encoding> wanted = quantized::quantizedEncodingOf(rewriter.model(), output);
    if (!id.valid() || !wanted || !rewriter.isFloat32(real) || rewriter.model().op(id).outputs.size() != 1) {
        return;
    }
    const OperatorDefinition& definition = *findDefinition(rewriter.model(), id);
    const std::vector<std::size_t> slots = floatSlots(rewriter, id);
    const auto read = slots.empty() ? std::nullopt : encodingBehind(rewriter, rewriter.input(id, slots[0]));
    if (onlyPicks(rewriter, id)) {
        computeOnIntegers(rewriter, id, read ? wanted->as(read->type) : *wanted, true);
    } else if (read) {
        const Encoding result = quantized::sharesGrid(definition) ? *read : wanted->as(read->type);
        computeOnIntegers(rewriter, id,
                          quantized::prescribedEncoding(definition, read->type).value_or(result), false);
    }
}

/// A max pool is padded with the lowest float, and the lowest integer does as well.
bool padsForMaxPool(const Rewriter& rewriter, OpId id) {
    const auto isPool = [&](const Use& use) { return rewriter.opcode(use.op) == Opcode::MAX_POOL_2D; };
    return rewriter.opcode(id) == Opcode::PADV2 &&
           rewriter.uniformValue(rewriter.input(id, 2)) == std::numeric_limits<float>::lowest() &&
           std::ranges::all_of(rewriter.model().consumers(rewriter.output(id)), isPool);
}

void fuseAt(Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) == Opcode::QUANTIZE) {
        fuseQuantize(rewriter, id);
    } else if (onlyPicks(rewriter, id)) {
        const std::vector<std::size_t> slots = floatSlots(rewriter, id);
        const TensorId input = slots.empty() ? TensorId() : rewriter.input(id, slots[0]);
        const std::optional<Encoding> read = encodingBehind(rewriter, input);
        const auto isAlike = [&](std::size_t slot) {
            return encodingBehind(rewriter, rewriter.input(id, slot)) == read;
        };
        if (read && (std::ranges::all_of(slots, isAlike) || padsForMaxPool(rewriter, id))) {
            computeOnIntegers(rewriter, id, *read, true);
        }
    }
}

/// No kernel multiplies UINT8 activations by INT8 weights, so all that a DEQUANTIZE reads becomes INT8.
void makeSigned(Rewriter& rewriter, OpId dequantize) {
    const Model& model = rewriter.model();
    const TensorId stored = rewriter.input(dequantize);
    const std::optional<Encoding> encoding = quantized::quantizedEncodingOf(model, stored);
    if (!encoding || encoding->type != TensorType::UINT8) {
        return;
    }
    const Encoding shifted = encoding->as(TensorType::INT8);
    const auto isDequantize = [&](const Use& use) { return model.opcode(use.op) == Opcode::DEQUANTIZE; };
    if (rewriter.opcode(model.producer(stored)) == Opcode::QUANTIZE && !model.isOutput(stored) &&
        std::ranges::all_of(model.consumers(stored), isDequantize)) {
        rewriter.editor().changeTensor(stored, [&](Tensor& tensor) { shifted.applyTo(tensor); });
    } else {

        const TensorId copy = newTensor(rewriter, dequantize, stored, shifted);
        if (model.isConstant(stored)) {
            const Array reals =
                circlet::dequantize(readConstant(model, stored), encoding->grid.quantization());
            writeConstant(rewriter.editor(), copy,
                          quantize(reals, shifted.type, shifted.grid.quantization()));
        } else {
            rewriter.builderAt(dequantize).add(Opcode::QUANTIZE, {stored}, {}, copy);
        }
        rewriter.setInput(dequantize, 0, copy);
    }
}

} // namespace

std::optional<Model> withIntegerOperators(const Model& model, Target target, const Progress& progress) {
    const passes::Scope everything;
    const OptimizeOptions options{.target = target, .progress = progress};
    Rewriter rewriter(model, everything, options);
    std::vector<OpId> dequantizes = rewriter.operators();
    std::erase_if(dequantizes, [&](OpId id) { return model.opcode(id) != Opcode::DEQUANTIZE; });
    const auto readsWeights = [&](OpId id) { return model.isConstant(model.op(id).input(0)); };
    const auto readsSignedWeights = [&](OpId id) {
        return readsWeights(id) && model.tensor(model.op(id).input(0)).type == TensorType::INT8;
    };
    if (std::ranges::all_of(dequantizes, readsWeights)) {
        return std::nullopt;
    }
    if (std::ranges::any_of(dequantizes, readsSignedWeights)) {
        std::ranges::for_each(dequantizes, [&](OpId id) { makeSigned(rewriter, id); });
    }
    rewriter.applyEverywhere(fuseAt);
    makeNamesUnique(rewriter.editor());
    return rewriter.model();
}

std::string describeIntegerOperators(const Model& model) {
    std::map<std::string, std::int64_t> counts;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const Tensor* output = model.findTensor(model.op(id).output());
            if (output != nullptr && output->type == TensorType::FLOAT32 &&
                model.opcode(id) != Opcode::DEQUANTIZE) {
                ++counts[model.typeName(id)];
            }
        }
    }
    std::vector<std::string> floats;
    for (const auto& [type, count] : counts) {
        floats.push_back(fmt::format("{} {}", formatCount(count), type));
    }
    return "The model is quantised as its source is. Integer kernels round in their own way, so a value may "
           "differ by a step at each operator." +
           (floats.empty() ? "" : " These compute in floats: " + joined(floats, ", ") + ".");
}

} // namespace circlet::lower
