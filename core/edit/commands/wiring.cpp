// The commands that change what reads what, and what things are called.
#include "core/base/text.h"
#include "core/edit/boundary.h"
#include "core/edit/new_operator.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/search/pattern.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

void connectInput(EditCall& call) {
    const Use input = call.input();
    const TensorId tensor = call.tensor();
    reconnect(call.editor(), input, tensor);
    copyShapeToOption(call.editor(), input);
    restoreOrder(call.editor(), input.op);
    call.setLabel(fmt::format("Connect {} to {}", inputName(call.before(), input),
                              script::summarize(call.before(), tensor)));
}

void addInput(EditCall& call) {
    for (const script::Subject& subject : call.address().subjects) {
        Use input = subject.through;
        if (!input.op.valid()) {
            input.op = script::operatorOf(call.before(), subject);
            const std::vector<TensorId>& inputs = call.model().op(input.op).inputs;
            input.slot = static_cast<int>(std::ranges::find(inputs, TensorId()) - inputs.begin());
        } else if (subject.object.tensor.valid()) {
            fail("{} is connected already", inputName(call.before(), input));
        }
        const Model untouched = call.model();
        copyOptionToShape(call, input.op);
        if (call.model().op(input.op).inputs == untouched.op(input.op).inputs) {
            addDefaultOperand(call, input);
        }
        call.setLabel("Add " + inputName(call.before(), input));
    }
}

void removeInput(EditCall& call) {
    const Use input = call.input();
    const auto slot = static_cast<std::size_t>(input.slot);
    Operator op = call.model().op(input.op);
    if (op.input(slot).isNone()) {
        fail("{} is omitted already", inputName(call.before(), input));
    }
    const OperatorDefinition* definition = findDefinition(call.model(), op);
    const Operand* operand = definition != nullptr ? definition->input(slot) : nullptr;
    // Readers take -1 for a missing bias, but a shorter list for a missing shape.
    const bool endsList =
        slot + 1 == op.inputs.size() && operand != nullptr && operand->role == Role::Structure;
    if (operand == nullptr || operand->variadic || endsList) {
        op.inputs.erase(op.inputs.begin() + input.slot);
    } else {
        op.inputs[slot] = {};
    }
    setWithoutLeftovers(call.editor(), input.op, std::move(op));
    call.setLabel("Remove " + inputName(call.before(), input));
}

/// An input has no other source, so a constant loses its data and an operator its result.
void makeInput(EditCall& call, TensorId id) {
    const Model& model = call.model();
    if (const OpId producer = model.producer(id); producer.valid()) {
        Tensor spare = model.tensor(id);
        spare.name = call.freshName(spare.name);
        const TensorId unread = call.editor().addTensor(model.subgraphOf(id), std::move(spare));
        call.editor().changeOperator(producer,
                                     [&](Operator& op) { std::ranges::replace(op.outputs, id, unread); });
        call.addNote(fmt::format("{} no longer feeds it; prune removes what is unused",
                                 script::summarize(call.before(), producer)));
    } else if (!model.data(id).empty()) {
        removeData(call.editor(), id);
    }
    addToBoundary(call.editor(), Side::Inputs, id);
}

void markTensors(EditCall& call, Side side) {
    const std::vector<TensorId> ids = call.tensors();
    for (const TensorId id : ids) {
        if (side == Side::Outputs) {
            addToBoundary(call.editor(), side, id);
        } else if (!call.model().isInput(id)) {
            makeInput(call, id);
        }
    }
    call.setLabel(fmt::format("Mark {} as {}", script::summarize(call.before(), ids),
                              side == Side::Inputs ? "input" : "output"));
}

void unmarkTensors(EditCall& call, Side side) {
    const std::vector<TensorId> ids = call.tensors();
    const std::string_view role = side == Side::Inputs ? "input" : "output";
    for (const TensorId id : ids) {
        if (!(side == Side::Inputs ? call.model().isInput(id) : call.model().isOutput(id))) {
            fail("{} is not an {} of its subgraph", script::summarize(call.before(), id), role);
        }
        removeFromBoundary(call.editor(), side, id);
        removeIfUnused(call.editor(), id);
    }
    call.setLabel(fmt::format("Unmark {} as {}", script::summarize(call.before(), ids), role));
}

void addSignature(EditCall& call) {
    const std::string key = call.text("the signature's key");
    if (std::ranges::count(call.model().info().signatures, key, &Signature::key) > 0) {
        fail("there is a signature {} already", script::shown(key));
    }
    const Signature signature = signatureOf(call.model(), call.atEnd() ? 0 : call.subgraph(), key);
    call.editor().changeInfo([&](ModelInfo& info) { info.signatures.push_back(signature); });
    call.setLabel("Add the signature " + script::shown(key));
}

void renameByPattern(EditCall& call) {
    const std::vector<TensorId> ids = call.tensors();
    const std::string_view expression = call.word("a /regular expression/");
    if (!query::Pattern::isRegex(expression)) {
        fail("expected a regular expression between slashes, not {}", script::shown(expression));
    }
    const query::Pattern pattern = query::Pattern::anywhere(expression);
    const std::string replacement = call.text("the replacement");
    std::vector<TensorId> renamed;
    for (const TensorId id : ids) {
        if (pattern.matches(call.model().tensor(id).name)) {
            call.editor().changeTensor(
                id, [&](Tensor& tensor) { tensor.name = pattern.replaced(tensor.name, replacement); });
            renamed.push_back(id);
        }
    }
    if (renamed.empty()) {
        fail("no name matches {}", elided(printable(expression), 80));
    }
    call.setLabel("Rename " + script::summarize(call.before(), renamed));
}

} // namespace

std::vector<EditCommand> wiringCommands() {
    return {{"connect", "INPUT TENSOR", "Makes an input read another tensor", connectInput},
            {"add-input", "OPERATOR|INPUT", "Gives an optional input a default", addInput},
            {"remove-input", "INPUT", "Omits an input", removeInput},
            {"mark-input", "TENSORS", "Makes tensors inputs",
             [](EditCall& call) { markTensors(call, Side::Inputs); }},
            {"mark-output", "TENSORS", "Makes tensors outputs",
             [](EditCall& call) { markTensors(call, Side::Outputs); }},
            {"unmark-input", "TENSORS", "Takes tensors off the inputs",
             [](EditCall& call) { unmarkTensors(call, Side::Inputs); }},
            {"unmark-output", "TENSORS", "Takes tensors off the outputs",
             [](EditCall& call) { unmarkTensors(call, Side::Outputs); }},
            {"add-signature", "\"KEY\" [sg:N]", "Adds a signature", addSignature},
            {"rename", "OBJECTS /REGEX/ \"REPLACEMENT\"", "Renames by pattern", renameByPattern}};
}

} // namespace circlet
