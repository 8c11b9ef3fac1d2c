#include "core/quantize/first_plan.h"

#include "core/analysis/real_values.h"
#include "core/base/text.h"
#include "core/edit/quantized/kernels.h"
#include "core/passes/passes.h"
#include "core/quantize/requantize.h"
#include "core/quantize/rewriting.h"
#include "core/syntax/values.h"

#include <unordered_set>

namespace circlet::quantizer {
namespace {

/// What masks add to the scores that attention is to pass over.
constexpr double maskValue = -1e4;

/// The activations whose values follow from those of the inputs.
std::unordered_set<TensorId> drivenByInputs(const Model& model) {
    std::unordered_set<TensorId> driven;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        driven.insert(model.subgraph(subgraph).inputs.begin(), model.subgraph(subgraph).inputs.end());
    }
    for (const OpId id : allOperators(model)) {
        const Operator& op = model.op(id);
        const bool onlyMeasures = model.opcode(id) == Opcode::SHAPE || model.opcode(id) == Opcode::ZEROS_LIKE;
        if (!onlyMeasures &&
            std::ranges::any_of(op.inputs, [&](TensorId input) { return driven.contains(input); })) {
            driven.insert(op.outputs.begin(), op.outputs.end());
        }
    }
    return driven;
}

bool neverMoved(const Observation& observation, TensorId id) {
    const auto found = observation.find(id);
    return found != observation.end() && found->second.valueCount > 1 && found->second.range.width() == 0 &&
           !found->second.hasMinusInfinity;
}

/// The scores in front of a SOFTMAX that have a mask added, and the masks.
std::unordered_set<TensorId> maskedTensors(const Model& model, const Observation& observation) {
    std::unordered_set<TensorId> masked;
    const std::vector<OpId> ids = allOperators(model);
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
        const Operator& op = model.op(*id);
        for (const TensorId input : op.inputs) {
            const auto seen = observation.find(input);
            const bool leadsToSoftmax = model.opcode(*id) == Opcode::SOFTMAX || masked.contains(op.output());
            if (seen != observation.end() &&
                ((leadsToSoftmax && seen->second.range.lowest <= maskValue / 2) ||
                 (seen->second.hasMinusInfinity && model.opcode(*id) != Opcode::MAX_POOL_2D))) {
                masked.insert(input);
            }
        }
    }
    return masked;
}

class Planner {
public:
    Planner(const Model& model, const Observation& observation)
        : model_(model), observation_(observation), driven_(drivenByInputs(model)),
          masked_(maskedTensors(model, observation)) {}

    /// Empty if there is none.
    std::string obstacleAt(OpId id) const {
        std::string reason = obstacleInOperator(id);
        for (const std::vector<TensorId>* tensors : {&model_.op(id).inputs, &model_.op(id).outputs}) {
            for (const TensorId operand : *tensors) {
                if (reason.empty() && isFloat32(model_, operand) && !model_.isConstant(operand)) {
                    reason = obstacleInTensor(operand);
                }
            }
        }
        return reason;
    }

private:
    std::string obstacleInOperator(OpId id) const {
        const OperatorDefinition* definition = findDefinition(model_, id);
        if (hasTrait(model_, id, Trait::CallsSubgraphs)) {
            return "it passes floats to its subgraphs, which are quantised inside";
        }
        if (quantized::hasHiddenDemands(definition)) {
            return "its scales are tied to a state, or to code that Circlet does not know";
        }
        if (definition->accumulates() && definition->family != Family::Normalization &&
            !isLayer(model_, id)) {
            return "its weights or its bias are no plain constants";
        }
        const std::vector<std::size_t> slots = valueSlots(model_, id);
        const auto steers = [&](std::size_t slot) {
            return definition->input(slot) == nullptr || definition->input(slot)->isIndex();
        };
        if (slots.empty() || std::ranges::any_of(slots, steers) || definition->opcode == Opcode::CAST ||
            definition->family == Family::Quantization) {
            return "it works on floats as such";
        }
        return {};
    }

    std::string obstacleInTensor(TensorId id) const {
        if (model_.tensor(id).isVariable) {
            return "it keeps a state";
        }
        if (!observation_.contains(id)) {
            return "its range is not known: no sample reached it, or the file holds none";
        }
        if (masked_.contains(id)) {
            return "it handles a mask, whose values no scale can hold beside the others";
        }
        const OpId producer = model_.producer(id);
        const OperatorDefinition* writer = producer.valid() ? findDefinition(model_, producer) : nullptr;
        const bool needsRange =
            writer == nullptr || writer->quantization.output != QuantizationRule::Output::Fixed;
        if (needsRange && neverMoved(observation_, id) && driven_.contains(id)) {
            return "a tensor of it had one value in all samples, so its range is not known";
        }
        return {};
    }

    const Model& model_;
    const Observation& observation_;
    std::unordered_set<TensorId> driven_;
    std::unordered_set<TensorId> masked_;
};

} // namespace

void refuseQuantized(const Model& model, const Scheme& scheme) {
    for (const OpId id : allOperators(model)) {
        for (const std::vector<TensorId>* tensors : {&model.op(id).inputs, &model.op(id).outputs}) {
            for (const TensorId operand : *tensors) {
                const Tensor* tensor = model.findTensor(operand);
                const bool isHalved = tensor != nullptr && tensor->type == TensorType::FLOAT16 &&
                                      scheme.storedAs == tensor->type;
                const bool hasBlocks = tensor != nullptr && hasDetailedQuantization(*tensor);
                if (isHalved || hasBlocks || (tensor != nullptr && holdsQuantizedValues(*tensor))) {
                    fail("the model is quantised already: {} is {}. Start from the float model, or take this "
                         "one back to float first",
                         objectName(model, Object::of(operand)),
                         script::describe(model, Object::of(operand)));
                }
            }
        }
    }
}

Model prepared(const Model& model, const Scheme& scheme, Target target, bool fuses,
               const Progress& progress) {
    refuseQuantized(model, scheme);
    Editor editor(model);
    makeWeightsPlain(editor);
    std::vector<std::string> passes{"legalize"};
    if (fuses) {
        passes.insert(passes.end(), {"fold-constants", "fuse-activations"});
    }
    return optimize(editor.model(),
                    {.passes = passesNamed(passes), .target = target, .compare = false, .progress = progress})
        .model;
}

void refuseConstantActivations(const Model& model, const Observation& observation) {
    const auto refuse = [&](const Object& place, TensorId id, std::string_view advice) {
        fail("{} {} is {:g} throughout, so there is no range to choose a scale from. {}; allow-constant "
             "leaves its readers in float",
             objectName(model, place), script::describe(model, place), observation.at(id).range.lowest,
             advice);
    };
    const std::vector<TensorId>& inputs = model.subgraph(0).inputs;
    if (!inputs.empty() &&
        std::ranges::all_of(inputs, [&](TensorId id) { return neverMoved(observation, id); })) {
        refuse(Object::of(inputs[0]), inputs[0], "Check the data and its preprocessing");
    }
    const std::unordered_set<TensorId> driven = drivenByInputs(model);
    for (const OpId id : allOperators(model)) {
        const Operator& op = model.op(id);
        const auto moved = [&](TensorId input) {
            return driven.contains(input) && observation.contains(input) && !neverMoved(observation, input);
        };
        const OperatorDefinition* definition = findDefinition(model, id);
        const bool mayBeDead =
            isLayer(model, id) || (definition != nullptr && definition->family == Family::Activation &&
                                   definition->has(Trait::ElementWise));
        if (mayBeDead && neverMoved(observation, op.output()) && std::ranges::any_of(op.inputs, moved)) {
            refuse(Object::of(id), op.output(), "The layer is dead, or the data does not suit the model");
        }
    }
}

Plan firstPlan(const Model& model, const Scheme& scheme, const Observation& observation) {
    Plan plan{.scheme = &scheme};
    const Planner planner(model, observation);
    const auto isReal = [&](TensorId id) { return isFloat32(model, id); };
    for (const OpId id : allOperators(model)) {
        if (!scheme.needsRanges()) {
            if (!smallWeightSlots(model, id, scheme).empty()) {
                plan.choices[id] = {Precision::Bits8};
            }
        } else if (std::ranges::any_of(model.op(id).inputs, isReal) ||
                   std::ranges::any_of(model.op(id).outputs, isReal)) {
            std::string reason = planner.obstacleAt(id);
            const Precision precision = reason.empty() ? scheme.precision : Precision::Float;
            plan.choices[id] = {.precision = precision, .reason = std::move(reason)};
        }
    }
    return plan;
}

} // namespace circlet::quantizer
