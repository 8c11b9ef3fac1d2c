#include "core/analysis/cost.h"

#include "core/base/checked.h"
#include "core/model/element_type.h"
#include "core/ops/definition.h"

#include <algorithm>

namespace circlet {
namespace {

void addSaturating(std::int64_t& sum, std::int64_t more) {
    sum = checkedAdd(sum, more).value_or(INT64_MAX);
}

std::int64_t storedElements(const Tensor& tensor) {
    if (const auto count = elementCount(tensor.shape)) {
        return *count;
    }
    Shape shape = tensor.shape;
    std::ranges::replace(shape, dynamicDim, 1);
    return elementCount(shape).value_or(0);
}

/// Marks the slot, and tells whether this is the first time.
bool isFirstSight(std::vector<bool>& seen, std::uint32_t slot) {
    const bool isFirst = !seen[slot];
    seen[slot] = true;
    return isFirst;
}

std::vector<MemoryProfile::Life> livesOf(const Model& model, int subgraph, std::size_t lastStep) {
    std::vector<MemoryProfile::Life> lives;
    for (const TensorId id : model.tensors(subgraph)) {
        const Tensor& tensor = model.tensor(id);
        if (model.isConstant(id) || !model.isReferenced(id)) {
            continue;
        }
        const OpId producer = model.producer(id);
        MemoryProfile::Life life{.tensor = id, .bytes = tensorBytes(tensor)};
        if (producer.valid() && !model.isInput(id) && !tensor.isVariable) {
            life.first = model.indexOf(producer);
        }
        life.last = model.isOutput(id) || tensor.isVariable ? lastStep : life.first;
        for (const Use& use : model.consumers(id)) {
            life.last = std::max<std::size_t>(life.last, model.indexOf(use.op));
        }
        life.last = std::min(life.last, lastStep);
        life.first = std::min(life.first, life.last);
        lives.push_back(life);
    }
    return lives;
}

} // namespace

OperatorCost& OperatorCost::operator+=(const OperatorCost& other) {
    addSaturating(parameters, other.parameters);
    addSaturating(weightBytes, other.weightBytes);
    addSaturating(outputBytes, other.outputBytes);
    addSaturating(multiplyAdds, other.multiplyAdds);
    addSaturating(operations, other.operations);
    return *this;
}

std::vector<OperatorCost> operatorCosts(const Model& model, int subgraph, const Progress& progress) {
    std::vector<OperatorCost> costs;
    costs.reserve(model.operators(subgraph).size());
    std::vector<bool> seenTensors(model.tensorSlots());
    std::vector<bool> seenBuffers(model.bufferSlots());
    for (const OpId id : model.operators(subgraph)) {
        progress.checkCancelled();
        const Operator& op = model.op(id);
        const OperatorDefinition* definition = findDefinition(model, op);
        const Cost arithmetic = costOf(model, id);
        OperatorCost cost{.multiplyAdds = arithmetic.multiplyAccumulates,
                          .operations = arithmetic.operations};
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            const TensorId input = op.inputs[slot];
            if (!model.isConstant(input) || model.data(input).empty()) {
                continue;
            }
            const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
            if ((operand == nullptr || operand->role != Role::Structure) &&
                isFirstSight(seenTensors, input.slot())) {
                addSaturating(cost.parameters, storedElements(model.tensor(input)));
            }
            if (isFirstSight(seenBuffers, model.tensor(input).buffer.slot())) {
                addSaturating(cost.weightBytes, static_cast<std::int64_t>(model.data(input).size()));
            }
        }
        for (const TensorId output : op.outputs) {
            addSaturating(cost.outputBytes, model.contains(output) ? tensorBytes(model.tensor(output)) : 0);
        }
        costs.push_back(cost);
    }
    return costs;
}

OperatorCost totalCost(std::span<const OperatorCost> costs) {
    OperatorCost total;
    for (const OperatorCost& cost : costs) {
        total += cost;
    }
    return total;
}

MemoryProfile memoryProfile(const Model& model, int subgraph) {
    __extension__ using Wide = __int128;
    const std::size_t steps = model.operators(subgraph).size();
    if (steps == 0) {
        return {};
    }
    MemoryProfile profile{.lives = livesOf(model, subgraph, steps - 1)};
    std::vector<Wide> change(steps + 1);
    for (const MemoryProfile::Life& life : profile.lives) {
        change[life.first] += life.bytes;
        change[life.last + 1] -= life.bytes;
        profile.hasDynamicShapes = profile.hasDynamicShapes || !isStatic(model.tensor(life.tensor).dims());
    }
    Wide alive = 0;
    for (std::size_t step = 0; step < steps; ++step) {
        alive += change[step];
        profile.live.push_back(static_cast<std::int64_t>(std::min<Wide>(alive, INT64_MAX)));
    }
    profile.peakStep = std::ranges::max_element(profile.live) - profile.live.begin();
    profile.peak = profile.live[profile.peakStep];
    std::ranges::stable_sort(profile.lives, std::greater(), &MemoryProfile::Life::bytes);
    return profile;
}

std::string formatMagnitude(std::int64_t count) {
    if (count < 1000) {
        return std::to_string(count);
    }
    auto value = static_cast<double>(count) / 1000;
    std::size_t unit = 0;
    for (; value >= 999.5; ++unit) {
        value /= 1000;
    }
    return fmt::format("{:.{}f} {}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2, "kMGTPE"[unit]);
}

} // namespace circlet
