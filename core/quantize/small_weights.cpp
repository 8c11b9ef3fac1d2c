// The schemes that store weights small, and leave activations in float.
#include "core/quantize/rewriting.h"
#include "core/quantize/weights.h"

namespace circlet::quantizer {
namespace {

/// TFLite's converter leaves smaller ones alone: their scales would eat what is saved.
constexpr std::int64_t leastDynamicSize = 1024;

bool isDynamicWeight(const Model& model, OpId id, std::size_t slot) {
    const auto isLarge = [&](TensorId input) {
        return isFloat32(model, input) && model.isConstant(input) &&
               elementCount(model.tensor(input).shape) >= leastDynamicSize;
    };
    const Operator& op = model.op(id);
    const OperatorDefinition& definition = *findDefinition(model, id);
    if (definition.family == Family::Recurrent) {
        // A kernel takes all its matrices in one type.
        return model.tensor(op.input(slot)).shape.size() == 2 && std::ranges::any_of(op.inputs, isLarge);
    }
    const Opcode opcode = definition.opcode;
    const bool multiplies =
        isLayer(model, id) || opcode == Opcode::BATCH_MATMUL || opcode == Opcode::EMBEDDING_LOOKUP;
    return isLarge(op.input(slot)) && (multiplies ? slot == 1 : opcode == Opcode::GATHER);
}

class WeightStorer {
public:
    WeightStorer(const Model& floats, const Plan& plan)
        : floats_(floats), plan_(plan), rewriting_(floats, plan) {}

    Model run() {
        for (const OpId id : allOperators(floats_)) {
            if (plan_.precisionOf(id) == Precision::Float) {
                continue;
            }
            for (const std::size_t slot : smallWeightSlots(floats_, id, *plan_.scheme)) {
                const TensorId weights = floats_.op(id).input(slot);
                editor().setInput(id, slot,
                                  plan_.scheme->storedAs == TensorType::FLOAT16 ? asHalves(weights, id)
                                                                                : asIntegers(weights, id));
            }
        }
        return rewriting_.finish();
    }

private:
    Editor& editor() { return rewriting_.editor; }

    TensorId asHalves(TensorId weights, OpId reader) {
        const auto [widened, isNew] = widened_.try_emplace(weights);
        if (isNew) {
            widened->second = rewriting_.addTwin(weights, {});
            rewriting_.addConversion(rewriting_.storedCopy(weights, TensorType::FLOAT16, {}), widened->second,
                                     reader, reader);
        }
        return widened->second;
    }

    TensorId asIntegers(TensorId weights, OpId reader) {
        const TensorType type = plan_.scheme->storedAs;
        const Quantization quantization = isLayer(floats_, reader)
                                              ? layerQuantization(floats_, reader, plan_)
                                              : weightQuantization(floats_, weights, {}, type, *plan_.scheme);
        if (floats_.opcode(reader) == Opcode::GATHER) {
            const TensorId real = floats_.op(reader).output();
            const TensorId stored = rewriting_.addTwin(real, {type, Grid::of(quantization)});
            editor().changeOperator(reader, [&](Operator& op) { op.outputs[0] = stored; });
            rewriting_.addConversion(stored, real, editor().model().next(reader), reader);
        } else if (!plan_.scheme->isOnes) {
            setOption(editor(), reader, "asymmetric_quantize_inputs", true);
        }
        return rewriting_.storedCopy(weights, type, quantization);
    }

    const Model& floats_;
    const Plan& plan_;
    Rewriting rewriting_;
    std::unordered_map<TensorId, TensorId> widened_;
};

} // namespace

std::vector<std::size_t> smallWeightSlots(const Model& model, OpId id, const Scheme& scheme) {
    const OperatorDefinition* definition = findDefinition(model, id);
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; definition != nullptr && slot < model.op(id).inputs.size(); ++slot) {
        const TensorId input = model.op(id).input(slot);
        if (!isFloat32(model, input) || !model.isConstant(input) || model.data(input).empty()) {
            continue;
        }
        const bool isOnes = slot == 1 && isLayer(model, id) && definition->opcode != Opcode::TRANSPOSE_CONV;
        // Kernels read the numbers that steer them, and those of a custom operator, before anything has run.
        const bool holdsValues = definition->opcode != Opcode::CUSTOM && definition->input(slot) != nullptr &&
                                 !definition->input(slot)->isIndex();
        if (scheme.storedAs == TensorType::FLOAT16 ? holdsValues
            : scheme.isOnes                        ? isOnes
                                                   : isDynamicWeight(model, id, slot)) {
            slots.push_back(slot);
        }
    }
    return slots;
}

Model withSmallWeights(const Model& floats, const Plan& plan) {
    return WeightStorer(floats, plan).run();
}

} // namespace circlet::quantizer
