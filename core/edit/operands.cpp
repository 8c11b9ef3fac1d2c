#include "core/edit/operands.h"

#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

constexpr int reshapeShapeSlot = 1;

bool hasOtherReaders(const Model& model, TensorId id) {
    return model.consumers(id).size() > 1 || model.isOutput(id);
}

TensorId copyFor(EditCall& call, Use input, TensorId id) {
    Tensor copy = call.model().tensor(id);
    copy.name = call.freshName(copy.name);
    const TensorId own = call.editor().addTensor(call.model().subgraphOf(id), std::move(copy));
    call.editor().setInput(input.op, static_cast<std::size_t>(input.slot), own);
    return own;
}

/// Puts the new data of `id` back into the buffer that it shared, so that the other tensors see it too.
void spreadOverBuffer(Editor& editor, TensorId id, const Tensor& old) {
    const Model& model = editor.model();
    const Tensor edited = model.tensor(id);
    if (edited.buffer == old.buffer || !model.contains(old.buffer) || model.buffer(old.buffer).data.empty()) {
        return;
    }
    editor.setBuffer(old.buffer, model.buffer(edited.buffer));
    editor.changeTensor(id, [&](Tensor& tensor) { tensor.buffer = old.buffer; });
    removeIfUnused(editor, edited.buffer);
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId other : model.tensors(subgraph)) {
            Tensor tensor = model.tensor(other);
            if (other == id || tensor.buffer != old.buffer) {
                continue;
            }
            tensor.type = tensor.type == old.type ? edited.type : tensor.type;
            tensor.quantization =
                tensor.quantization == old.quantization ? edited.quantization : tensor.quantization;
            tensor.sparsity = edited.sparsity;
            if (tensor.shape == old.shape) {
                tensor.setDims(edited.dims());
            }
            editor.setTensor(other, std::move(tensor));
            for (const Use use : std::vector(model.consumers(other).begin(), model.consumers(other).end())) {
                copyShapeToOption(editor, use);
            }
        }
    }
}

void checkHoldsValues(const Model& model, TensorId id) {
    if (const OpId producer = model.producer(id); producer.valid()) {
        fail("{} is computed by {}; only a constant has values", script::summarize(model, id),
             script::summarize(model, producer));
    }
    if (model.isInput(id)) {
        fail("{} is an input; turn it into a constant first (to-constant)", script::summarize(model, id));
    }
}

bool dependsOnItself(const Model& model, OpId id) {
    std::vector<bool> seen(model.operatorSlots());
    for (std::vector<OpId> pending{id}; !pending.empty();) {
        const Operator& op = model.op(pending.back());
        pending.pop_back();
        for (const TensorId input : op.inputs) {
            const OpId source = model.producer(input);
            if (source == id) {
                return true;
            }
            if (source.valid() && !seen[source.slot()]) {
                seen[source.slot()] = true;
                pending.push_back(source);
            }
        }
    }
    return false;
}

} // namespace

OpId earliestReader(const Model& model, TensorId id) {
    const auto precedes = [&](OpId a, OpId b) { return model.precedes(a, b); };
    const std::span<const Use> readers = model.consumers(id);
    return readers.empty() ? OpId() : std::ranges::min(readers, precedes, &Use::op).op;
}

void changeOperand(EditCall& call, const script::Subject& subject, bool allReaders,
                   const std::function<void(TensorId)>& change) {
    Editor& editor = call.editor();
    const Model& model = editor.model();
    const Model untouched = model;
    const TensorId pointedAt = script::tensorOf(untouched, {.object = subject.object});
    const bool copies = subject.through.op.valid() && !allReaders && model.isConstant(pointedAt) &&
                        hasOtherReaders(model, pointedAt);
    const TensorId id = copies ? copyFor(call, subject.through, pointedAt) : pointedAt;
    const Model unchanged = model;
    change(id);
    if (model.isSameValue(unchanged) || changesBetween(unchanged, model).empty()) {
        editor.restore(untouched);
        return;
    }
    if (allReaders) {
        spreadOverBuffer(editor, id, unchanged.tensor(id));
    }
    if (copies) {
        call.addNote(fmt::format("{} has other readers, so {} got a copy of its own",
                                 script::summarize(call.before(), pointedAt),
                                 script::summarize(call.before(), subject.through.op)));
    }
    if (!model.data(id).sharesStorageWith(unchanged.data(id))) {
        for (const Use use : std::vector(model.consumers(id).begin(), model.consumers(id).end())) {
            copyShapeToOption(editor, use);
        }
    }
}

TensorId ownOperand(EditCall& call, Use input) {
    const TensorId id = tensorAt(call.model(), input);
    return hasOtherReaders(call.model(), id) ? copyFor(call, input, id) : id;
}

TensorId addOperand(EditCall& call, Use input, const Array& values) {
    const Model& model = call.model();
    const OperatorDefinition* definition = findDefinition(model, input.op);
    const std::string role =
        definition != nullptr ? definition->inputName(static_cast<std::size_t>(input.slot)) : "constant";
    const std::string name = call.freshName(fmt::format("{}/{}", model.name(input.op), role));
    const TensorId id = addConstant(call.editor(), model.subgraphOf(input.op), name, values);
    reconnect(call.editor(), input, id);
    copyShapeToOption(call.editor(), input);
    return id;
}

void setOperand(EditCall& call, Use input, const Array& values) {
    const TensorId id = tensorAt(call.model(), input);
    if (!call.model().isConstant(id)) {
        addOperand(call, input, values);
    } else if (smallConstant(call.model(), id) != values) {
        writeConstant(call.editor(), ownOperand(call, input), values);
        copyShapeToOption(call.editor(), input);
    }
}

void storeValues(Editor& editor, TensorId id, const Array& values) {
    checkHoldsValues(editor.model(), id);
    if (smallConstant(editor.model(), id) != values) {
        writeConstant(editor, id, values);
    }
}

Array valuesOf(const Model& model, TensorId id) {
    checkHoldsValues(model, id);
    return readConstant(model, id);
}

void copyShapeToOption(Editor& editor, Use input) {
    const Model& model = editor.model();
    if (input.slot != reshapeShapeSlot || model.opcode(input.op) != Opcode::RESHAPE) {
        return;
    }
    const auto sizes = constantIntegers(model, model.op(input.op).input(reshapeShapeSlot));
    const auto fits = [](std::int64_t size) { return std::in_range<std::int32_t>(size); };
    if (sizes && std::ranges::all_of(*sizes, fits)) {
        editor.changeOperator(input.op, [&](Operator& op) {
            setOptionsTable(op, Options("ReshapeOptions", {{"new_shape", *sizes}}));
        });
    }
}

void copyOptionToShape(EditCall& call, OpId id) {
    const Operator op = call.model().op(id);
    if (call.model().opcode(op) != Opcode::RESHAPE || !op.options.has("new_shape") ||
        op.options.value("new_shape").absent()) {
        return;
    }
    const std::vector<std::int64_t>& sizes = op.options.integers("new_shape");
    const Tensor* old = call.model().findTensor(op.input(reshapeShapeSlot));
    const TensorType type = old != nullptr && old->type == TensorType::INT64 ? old->type : TensorType::INT32;
    if (old != nullptr && !call.model().isConstant(op.input(reshapeShapeSlot))) {
        call.addNote("the shape input was computed; it is a constant now");
    }
    setOperand(call, {id, reshapeShapeSlot}, Array::ofIntegers(type, {std::ssize(sizes)}, sizes));
}

void restoreOrder(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const auto comesLate = [&](TensorId input) {
        const OpId source = model.producer(input);
        return source.valid() && (source == id || model.precedes(id, source));
    };
    if (std::ranges::any_of(model.op(id).inputs, comesLate) && !editor.sortOperators(model.subgraphOf(id)) &&
        dependsOnItself(model, id)) {
        fail("{} would depend on its own result", script::summarize(model, id));
    }
}

} // namespace circlet
