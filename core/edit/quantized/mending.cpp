#include "core/edit/quantized/mending.h"

#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/real_values.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

namespace circlet::quantized {
namespace {

constexpr std::size_t mostNotes = 12;

std::string inputNameOf(const Model& model, Use input) {
    const OperatorDefinition* definition = findDefinition(model, input.op);
    return definition != nullptr ? definition->inputName(static_cast<std::size_t>(input.slot))
                                 : fmt::format("input {}", input.slot);
}

} // namespace

TensorId addTwin(EditCall& call, TensorId id, const Encoding& encoding) {
    const Tensor& tensor = call.model().tensor(id);
    Tensor twin{.name = call.freshName(tensor.name + (encoding.isQuantized() ? "/quantized" : "/float"))};
    twin.setDims(tensor.dims());
    encoding.applyTo(twin);
    return call.editor().addTensor(call.model().subgraphOf(id), std::move(twin));
}

OpId addConversion(Editor& editor, TensorId from, TensorId to, OpId before) {
    const Opcode opcode = storesQuantized(editor.model().tensor(to)) ? Opcode::QUANTIZE : Opcode::DEQUANTIZE;
    const Operator op{.code = editor.codeFor(opcode),
                      .inputs = {from},
                      .outputs = {to},
                      .options = definitionOf(opcode).initialOptions};
    return editor.addOperator(editor.model().subgraphOf(from), op, before);
}

void Mending::convertConstant(Use input, const Encoding& wanted) {
    const TensorId shared = tensorAt(model(), input);
    const Array real = realValuesOf(model(), shared);
    const TensorId id = ownOperand(call_, input);
    call_.editor().changeTensor(id, [&](Tensor& tensor) { wanted.applyTo(tensor); });
    storeAtGivenScales(call_, id, real);
    if (baseline().contains(input.op)) {
        note(input.op,
             fmt::format("has its constant {} stored as {}", inputNameOf(model(), input), wanted.text()));
    }
}

void Mending::convertInput(Use input, const Encoding& wanted) {
    const auto slot = static_cast<std::size_t>(input.slot);
    const TensorId source = model().op(input.op).input(slot);
    if (encodingOf(model(), source) == wanted) {
        return;
    }
    const std::string need = fmt::format("needs {} as {}", inputNameOf(model(), input), wanted.text());
    if (!mayChange()) {
        noteLeft(input.op, need);
        return;
    }
    if (model().isConstant(source) && !isPinned(source) && !whyUnreadable(model(), source)) {
        convertConstant(input, wanted);
        return;
    }
    const OpId producer = model().producer(source);
    if (producer.valid() && model().opcode(producer) == Opcode::QUANTIZE && !isPinned(source) &&
        model().tensor(source).type == wanted.type && model().consumers(source).size() == 1 &&
        !model().isOutput(source)) {
        call_.editor().changeTensor(source, [&](Tensor& tensor) { wanted.applyTo(tensor); });
        note(input.op, need + ", so the QUANTIZE before it gives that now");
        return;
    }
    const auto [first, last] = twins_.equal_range(source);
    auto twin = std::find_if(first, last,
                             [&](const auto& entry) { return encodingOf(model(), entry.second) == wanted; });
    if (twin == last) {
        twin = twins_.emplace(source, addTwin(call_, source, wanted));
        addConversion(call_.editor(), source, twin->second, input.op);
    }
    call_.editor().setInput(input.op, slot, twin->second);
    note(input.op, wanted.isQuantized() ? fmt::format("{}, so a QUANTIZE stands before it, which holds {}",
                                                      need, wanted.range().text())
                                        : need + ", so a DEQUANTIZE stands before it");
}

void Mending::convertOutput(OpId id, std::size_t slot, const Encoding& written) {
    if (!mayChange()) {
        noteLeft(id, "writes " + written.text() + ", whatever its output says");
        return;
    }
    const TensorId result = model().op(id).output(slot);
    const TensorId twin = addTwin(call_, result, written);
    call_.editor().changeOperator(id, [&](Operator& op) { op.outputs[slot] = twin; });
    const OpId conversion = addConversion(call_.editor(), twin, result, model().next(id));
    note(id, fmt::format("writes {}, so a {} follows it", written.text(), model().typeName(conversion)));
}

void Mending::convertSubgraphOutput(int subgraph, std::size_t position, const Encoding& wanted) {
    const TensorId result = model().subgraph(subgraph).outputs[position];
    const TensorId twin = addTwin(call_, result, wanted);
    call_.editor().changeSubgraph(subgraph, [&](Subgraph& graph) { graph.outputs[position] = twin; });
    note(
        addConversion(call_.editor(), result, twin, {}),
        fmt::format("was added to give the caller {}, which holds {}", wanted.text(), wanted.range().text()));
}

void Mending::noteLeft(OpId id, const std::string& text) {
    note(id, text + "; that was left as it is, since the line sets scales by hand");
}

void Mending::publishNotes() {
    for (std::size_t i = 0; i < std::min(notes_.size(), mostNotes); ++i) {
        const auto& [id, text] = notes_[i];
        call_.addNote(
            fmt::format("{} ({}) {}", script::summarize(model(), id), printable(model().typeName(id)), text));
    }
    if (notes_.size() > mostNotes) {
        call_.addNote(
            fmt::format("{} about scales not shown",
                        counted(static_cast<std::int64_t>(notes_.size() - mostNotes), "more note")));
    }
}

} // namespace circlet::quantized
