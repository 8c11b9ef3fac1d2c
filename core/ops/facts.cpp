// What is known about the tensors of a model.
//
// Two things are not stored with a tensor and are found by inferring its producer, and so on upstream:
// the values of a computed shape, and whether an empty shape is a scalar's or stands for an unknown rank.
// A budget bounds that search, so cycles and long chains cost no more than short ones.

#include "core/base/error.h"
#include "core/base/lost_data.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

constexpr int lookBackBudget = 96;
/// Chains of scalars are common and rarely hide an unknown rank, so they are followed less far.
constexpr int rankStepPrice = 16;
/// Shapes, paddings and their like are no longer than this.
constexpr std::int64_t longestComputedValue = 64;

bool isDefinedType(TensorType type) {
    return existsIn(Format::Circle, type) || existsIn(Format::Tflite, type);
}

bool mayHideRank(const Tensor& tensor) {
    return tensor.shape.empty() && !tensor.hasRank;
}

bool mayHoldShape(const Tensor& tensor) {
    const bool integer = tensor.type == TensorType::INT32 || tensor.type == TensorType::INT64;
    return integer && elementCount(tensor.shape).value_or(0) <= longestComputedValue;
}

void addValues(TensorFacts& facts, const Array& array) {
    if (isInteger(array.type()) || array.type() == TensorType::BOOL) {
        std::vector<std::int64_t> values = array.toIntegers();
        // The one number that marks an unknown value is as good as its neighbour for any rule.
        std::ranges::replace(values, unknownValue, unknownValue + 1);
        facts.values = std::move(values);
    } else if (isFloat(array.type()) && array.size() == 1) {
        facts.real = array.real(0);
    }
}

void addConstantValues(const Model& model, TensorId id, TensorFacts& facts) {
    if (!facts.type || facts.quantization) {
        return;
    }
    try {
        if (const auto array = smallConstant(model, id, isInteger(*facts.type) ? maxKnownValues : 1)) {
            // Rules count the values by the shape, and a constant's is static whatever its signature says.
            facts.shape = array->shape();
            addValues(facts, *array);
        }
    } catch (const LostData&) {
        facts.values.reset(); // The file has changed, so the values are not known.
    }
}

// NOLINTBEGIN(misc-no-recursion): the budget bounds the depth.
class LookBack {
public:
    explicit LookBack(const Model& model) : model_(model) {}

    TensorFacts factsOf(TensorId id, bool withValues) {
        TensorFacts facts = storedFacts(model_, id);
        if (facts.constant) {
            if (withValues) {
                addConstantValues(model_, id, facts);
            }
        } else if (const Tensor* tensor = model_.findTensor(id)) {
            const bool followValues = withValues && mayHoldShape(*tensor);
            if (followValues || mayHideRank(*tensor)) {
                askProducer(id, followValues, facts);
            }
        }
        return facts;
    }

private:
    void askProducer(TensorId id, bool followValues, TensorFacts& facts) {
        const OpId producer = model_.producer(id);
        if (!producer.valid() || budget_ <= 0) {
            return;
        }
        const Operator& op = model_.op(producer);
        const OperatorDefinition* definition = findDefinition(model_, op);
        followValues = followValues && definition != nullptr && definition->has(Trait::FollowsValues);
        const bool rankInDoubt = mayHideRank(model_.tensor(id));
        if (!followValues && !rankInDoubt) {
            return;
        }
        budget_ -= followValues ? 1 : rankStepPrice;
        TensorFacts inferred =
            definition != nullptr ? outputOf(*definition, op, id, followValues) : TensorFacts();
        if (inferred.shape && facts.shape && shapesAgree(*inferred.shape, *facts.shape)) {
            if (inferred.values && inferred.type == facts.type) {
                facts.shape = std::move(inferred.shape);
                facts.values = std::move(inferred.values);
            }
        } else if (rankInDoubt) {
            facts.shape.reset();
        }
    }

    TensorFacts outputOf(const OperatorDefinition& definition, const Operator& op, TensorId id,
                         bool withValues) {
        std::vector<TensorFacts> inputs;
        inputs.reserve(op.inputs.size());
        for (const TensorId input : op.inputs) {
            const Operand* operand = definition.input(inputs.size());
            inputs.push_back(
                factsOf(input, withValues || (operand != nullptr && operand->role == Role::Structure)));
        }
        Inference inference = infer(model_, definition, op, inputs);
        const auto slot = static_cast<std::size_t>(std::ranges::find(op.outputs, id) - op.outputs.begin());
        const bool usable = slot < inference.outputs.size() && inference.firstError() == nullptr;
        return usable ? std::move(inference.outputs[slot]) : TensorFacts();
    }

    const Model& model_;
    int budget_ = lookBackBudget;
};
// NOLINTEND(misc-no-recursion)

bool isLookedThrough(const Model& model, OpId producer, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    return tensor != nullptr && (mayHideRank(*tensor) ||
                                 (mayHoldShape(*tensor) && hasTrait(model, producer, Trait::FollowsValues)));
}

} // namespace

TensorFacts TensorFacts::of(const Array& array) {
    TensorFacts facts = of(array.type(), array.shape());
    if (array.size() <= maxKnownValues) {
        addValues(facts, array);
    }
    return facts;
}

bool TensorFacts::hasAllValues() const {
    return values && std::ranges::find(*values, unknownValue) == values->end();
}

TensorFacts storedFacts(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    if (tensor == nullptr) {
        return {.present = !id.isNone()};
    }
    TensorFacts facts{.constant = model.isConstant(id)};
    if (tensor->type == TensorType::FLOAT32 || isDefinedType(tensor->type)) {
        facts.type = tensor->type;
    }
    if (tensor->hasShape || tensor->hasRank || facts.constant) {
        facts.shape = tensor->dims();
        for (std::int64_t& size : *facts.shape) {
            size = std::max(size, dynamicDim);
        }
    }
    if (tensor->isQuantized()) {
        facts.quantization = tensor->quantization;
    }
    return facts;
}

TensorFacts factsWithValues(const Model& model, TensorId id) {
    return LookBack(model).factsOf(id, true);
}

std::vector<TensorFacts> inputFacts(const Model& model, const OperatorDefinition& definition,
                                    const Operator& op) {
    std::vector<TensorFacts> inputs;
    inputs.reserve(op.inputs.size());
    for (const TensorId id : op.inputs) {
        const Operand* operand = definition.input(inputs.size());
        inputs.push_back(LookBack(model).factsOf(id, operand != nullptr && operand->isIndex()));
    }
    return inputs;
}

std::vector<OpId> dependentsOf(const Model& model, TensorId id) {
    std::vector<OpId> dependents;
    std::unordered_set<OpId> seen;
    std::vector<TensorId> front{id};
    for (int depth = 0; depth <= lookBackBudget && !front.empty(); ++depth) {
        const std::size_t firstNew = dependents.size();
        for (const TensorId tensor : std::exchange(front, {})) {
            for (const Use& use : model.consumers(tensor)) {
                if (seen.insert(use.op).second) {
                    dependents.push_back(use.op);
                }
            }
        }
        for (const OpId op : std::span(dependents).subspan(firstNew)) {
            std::ranges::copy_if(model.op(op).outputs, std::back_inserter(front),
                                 [&](TensorId output) { return isLookedThrough(model, op, output); });
        }
    }
    return dependents;
}

} // namespace circlet
