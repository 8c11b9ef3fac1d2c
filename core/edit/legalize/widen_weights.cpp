#include "core/base/error.h"
#include "core/builder/builder.h"
#include "core/edit/legalize.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"

namespace circlet {
namespace {

std::vector<std::size_t> halfWeightSlots(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    const Tensor* output = model.findTensor(op.output());
    if (definition == nullptr || output == nullptr || output->type != TensorType::FLOAT32) {
        return {};
    }
    const bool dequantizes = definition->opcode == Opcode::DEQUANTIZE && !model.isOutput(op.output());
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < std::min(op.inputs.size(), definition->inputs.size()); ++slot) {
        const Role role = definition->inputs[slot].role;
        const TensorId input = op.inputs[slot];
        if ((dequantizes || role == Role::Weights || role == Role::Bias) && model.isConstant(input) &&
            model.tensor(input).type == TensorType::FLOAT16 && !whyUnreadable(model, input)) {
            slots.push_back(slot);
        }
    }
    return slots;
}

} // namespace

bool canWidenWeights(const Model& model, OpId id) {
    return !halfWeightSlots(model, id).empty();
}

void widenWeights(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const std::vector<std::size_t> slots = halfWeightSlots(model, id);
    if (slots.empty()) {
        fail("{} has no FLOAT16 weights that could be FLOAT32", objectName(model, Object::of(id)));
    }
    for (const std::size_t slot : slots) {
        const TensorId input = model.op(id).input(slot);
        const Array wide = readConstant(model, input).converted(TensorType::FLOAT32);
        if (model.opcode(id) == Opcode::DEQUANTIZE) {
            writeConstant(editor, model.op(id).output(), wide);
            removeWithLeftovers(editor, id);
        } else if (model.consumers(input).size() == 1 && !model.isOutput(input)) {
            writeConstant(editor, input, wide);
        } else {
            Builder builder(editor, model.subgraphOf(id));
            editor.setInput(id, slot, builder.constant(wide, model.tensor(input).name));
        }
    }
}

} // namespace circlet
