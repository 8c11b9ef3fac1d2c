#include "core/edit/tidy.h"

#include "core/formats/metadata/references.h"

namespace circlet {

void removeLeftovers(Editor& editor, const Operator& old) {
    for (const auto* tensors : {&old.inputs, &old.outputs, &old.extras().intermediates}) {
        for (const TensorId id : *tensors) {
            removeIfUnused(editor, id);
        }
    }
    removeIfUnused(editor, old.code);
}

void removeIfUnused(Editor& editor, TensorId id) {
    if (!formats::isUnused(editor.model(), id)) {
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
    if (formats::isUnused(editor.model(), id) && id.slot() != 0) {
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

void setOptionsTable(Operator& op, Options options) {
    op.options = std::move(options);
    if (op.extras().strayOptionsTag != 0 || op.extras().strayOptions2Tag != 0) {
        op.editExtras().strayOptionsTag = 0;
        op.editExtras().strayOptions2Tag = 0;
    }
}

void clearSubgraph(Editor& editor, int subgraph) {
    const Model old = editor.model();
    editor.setSubgraph(subgraph, {});
    for (const OpId id : old.operators(subgraph)) {
        removeWithLeftovers(editor, id);
    }
    for (const TensorId id : old.tensors(subgraph)) {
        removeIfUnused(editor, id);
    }
}

void removeSubgraphWithLeftovers(Editor& editor, int subgraph) {
    editor.changeInfo([&](ModelInfo& info) {
        std::erase_if(info.signatures,
                      [&](const Signature& signature) { return signature.subgraph == subgraph; });
    });
    clearSubgraph(editor, subgraph);
    editor.removeSubgraph(subgraph);
}

void reconnect(Editor& editor, Use input, TensorId tensor) {
    const auto slot = static_cast<std::size_t>(input.slot);
    const TensorId old = editor.model().op(input.op).input(slot);
    editor.setInput(input.op, slot, tensor);
    removeIfUnused(editor, old);
}

} // namespace circlet
