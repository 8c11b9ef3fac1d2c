#include "core/edit/tidy.h"

namespace circlet {
namespace {

void removeLeftovers(Editor& editor, const Operator& old) {
    for (const auto* tensors : {&old.inputs, &old.outputs, &old.extras().intermediates}) {
        for (const TensorId id : *tensors) {
            removeIfUnused(editor, id);
        }
    }
    removeIfUnused(editor, old.code);
}

} // namespace

void removeIfUnused(Editor& editor, TensorId id) {
    if (!editor.model().contains(id) || editor.model().isReferenced(id)) {
        return;
    }
    const Tensor tensor = editor.model().tensor(id);
    editor.removeTensor(id);
    removeIfUnused(editor, tensor.buffer);
    if (tensor.quantization) {
        removeIfUnused(editor, tensor.quantization->details.scales);
        removeIfUnused(editor, tensor.quantization->details.zeroPoints);
    }
}

void removeIfUnused(Editor& editor, BufferId id) {
    // Readers expect buffer 0 to be there.
    if (editor.model().contains(id) && id.slot() != 0 && editor.model().useCount(id) == 0) {
        editor.removeBuffer(id);
    }
}

void removeIfUnused(Editor& editor, CodeId id) {
    if (editor.model().contains(id) && editor.model().useCount(id) == 0) {
        editor.removeCode(id);
    }
}

void removeData(Editor& editor, TensorId id) {
    const BufferId old = editor.model().tensor(id).buffer;
    editor.changeTensor(id, [](Tensor& tensor) {
        tensor.buffer = {};
        tensor.sparsity = {};
        tensor.compression = CompressionType::NONE;
        tensor.externalBuffer = 0;
    });
    removeIfUnused(editor, old);
}

void removeWithLeftovers(Editor& editor, OpId id) {
    const Operator old = editor.model().op(id);
    editor.removeOperator(id);
    removeLeftovers(editor, old);
}

void setWithoutLeftovers(Editor& editor, OpId id, Operator op) {
    const Operator old = editor.model().op(id);
    editor.setOperator(id, std::move(op));
    removeLeftovers(editor, old);
}

void reconnect(Editor& editor, Use input, TensorId tensor) {
    const auto slot = static_cast<std::size_t>(input.slot);
    const TensorId old = editor.model().op(input.op).input(slot);
    editor.setInput(input.op, slot, tensor);
    removeIfUnused(editor, old);
}

} // namespace circlet
