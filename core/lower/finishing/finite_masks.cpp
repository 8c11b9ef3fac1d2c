#include "core/lower/finishing/finite_masks.h"

#include "core/builder/formula/scaled_attention.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"

#include <algorithm>
#include <unordered_set>

namespace circlet::lower {
namespace {

/// Whether all that the tensor is added to, or moved to, ends in a SOFTMAX.
bool onlyHidesScores(const Model& model, TensorId constant) {
    std::unordered_set<TensorId> seen;
    for (std::vector pending{constant}; !pending.empty();) {
        const TensorId id = pending.back();
        pending.pop_back();
        if (model.isOutput(id)) {
            return false;
        }
        for (const Use& use : seen.insert(id).second ? model.consumers(id) : std::span<const Use>()) {
            const Opcode opcode = model.opcode(use.op);
            if (opcode == Opcode::SOFTMAX || opcode == Opcode::SHAPE) {
                continue;
            }
            // Flags of 0 and 1 are multiplied by the constant itself.
            const bool handsOn = opcode == Opcode::ADD || opcode == Opcode::SELECT_V2 ||
                                 opcode == Opcode::MAXIMUM || (opcode == Opcode::MUL && id == constant) ||
                                 hasTrait(model, use.op, Trait::MovesData);
            if (!handsOn) {
                return false;
            }
            std::ranges::copy(model.op(use.op).outputs, std::back_inserter(pending));
        }
    }
    return true;
}

} // namespace

bool makeMasksFinite(Editor& editor, float lowest) {
    const Model model = editor.model();
    bool changed = false;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            if (!model.isConstant(id) || model.tensor(id).type != TensorType::FLOAT32 ||
                !onlyHidesScores(model, id)) {
                continue;
            }
            Array values = readConstant(model, id);
            const auto isHuge = [&](float value) { return value <= formula::hiddenScore && value < lowest; };
            if (std::ranges::any_of(values.values<float>(), isHuge)) {
                std::ranges::replace_if(values.mutableValues<float>(), isHuge, lowest);
                writeConstant(editor, id, values);
                changed = true;
            }
        }
    }
    return changed;
}

} // namespace circlet::lower
