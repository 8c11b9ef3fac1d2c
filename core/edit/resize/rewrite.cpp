#include "core/edit/resize/rewrite.h"

#include "core/base/text.h"
#include "core/edit/operands.h"
#include "core/edit/quantized/real_values.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"

namespace circlet::resize {
namespace {

/// A shape that is put together at run time has its plain numbers in the constants of a PACK or a
/// CONCATENATION.
void writeIntegers(EditCall& call, Use input, const Integers& values, int depth = 0) {
    const TensorId id = tensorAt(call.model(), input);
    if (call.model().isConstant(id)) {
        const Tensor& old = call.model().tensor(id);
        const Shape shape =
            elementCount(old.shape) == std::ssize(values) ? old.shape : Shape{std::ssize(values)};
        setOperand(call, input, Array::ofIntegers(old.type, shape, values));
        return;
    }
    const Integers current = factsWithValues(call.model(), id).values.value_or(Integers());
    if (current == values) {
        return;
    }
    const OpId producer = call.model().producer(id);
    const Opcode opcode = producer.valid() ? call.model().opcode(producer) : noOpcode;
    if ((opcode != Opcode::PACK && opcode != Opcode::CONCATENATION) || current.size() != values.size() ||
        depth > 2) {
        fail("it needs {} where other operators compute {}", formatList(values), formatList(current));
    }
    std::span rest(values);
    for (int slot = 0; slot < std::ssize(call.model().op(producer).inputs); ++slot) {
        const Tensor& part = call.model().tensor(tensorAt(call.model(), {producer, slot}));
        const auto taken =
            rest.first(std::min(static_cast<std::size_t>(elementCount(part.shape).value_or(0)), rest.size()));
        if (std::ranges::count(taken, unknownValue) == 0) {
            writeIntegers(call, {producer, slot}, {taken.begin(), taken.end()}, depth + 1);
        }
        rest = rest.subspan(taken.size());
    }
}

void multiplyConstant(EditCall& call, Use input, double gain) {
    const TensorId id = tensorAt(call.model(), input);
    const OpId producer = call.model().producer(id);
    const Tensor old = call.model().tensor(id);
    if (!producer.valid() && old.isQuantized() && isInteger(old.type)) {
        Quantization quantization = *old.quantization;
        for (float& scale : quantization.scale) {
            scale *= static_cast<float>(gain);
        }
        call.editor().changeTensor(addOperand(call, input, readConstant(call.model(), id)),
                                   [&](Tensor& tensor) { tensor.quantization = quantization; });
        return;
    }
    // Behind a DEQUANTIZE, the constant gives way to one of its own in the operator's type.
    std::vector<double> values =
        quantized::realValuesOf(call.model(), producer.valid() ? call.model().op(producer).input(0) : id)
            .toDoubles();
    for (double& value : values) {
        value *= gain;
    }
    setOperand(call, input, Array::ofReals(TensorType::FLOAT64, old.shape, values).converted(old.type));
    if (producer.valid() && !isReadOrOutput(call.model(), id)) {
        removeWithLeftovers(call.editor(), producer);
    }
}

void insertStep(EditCall& call, OpId id, const Rewrite::Step& step) {
    Editor& editor = call.editor();
    const TensorId source = tensorAt(call.model(), {id, step.slot});
    const Tensor old = call.model().tensor(source);
    if (step.opcode == Opcode::RESHAPE && old.dims() == step.result) {
        return;
    }
    const OperatorDefinition& definition = definitionOf(step.opcode);
    Tensor result{.name = call.freshName(fmt::format("{}/{}", old.name, lowercased(definition.name))),
                  .type = old.type,
                  .quantization = old.quantization};
    result.setDims(step.result);
    const int subgraph = call.model().subgraphOf(id);
    const TensorId output = editor.addTensor(subgraph, std::move(result));
    const OpId added = editor.addOperator(subgraph,
                                          {.code = editor.codeFor(step.opcode),
                                           .inputs = {source},
                                           .outputs = {output},
                                           .options = definition.initialOptions,
                                           .origins = call.model().op(id).origins},
                                          id);
    addOperand(call, {added, 1}, step.operand);
    editor.setInput(id, static_cast<std::size_t>(step.slot), output);
}

void turnIntoTranspose(EditCall& call, OpId id, const Shape& permutation) {
    Operator op = call.model().op(id);
    op.code = call.editor().codeFor(Opcode::TRANSPOSE);
    setOptionsTable(op, definitionOf(Opcode::TRANSPOSE).initialOptions);
    setWithoutLeftovers(call.editor(), id, std::move(op));
    setOperand(call, {id, 1}, Array::ofIntegers(TensorType::INT32, {std::ssize(permutation)}, permutation));
}

} // namespace

void applyRewrite(EditCall& call, OpId id, const Rewrite& rewrite, Successors& successors) {
    for (const auto& [slot, values] : rewrite.integers) {
        TensorId& successor = successors[{tensorAt(call.model(), {id, slot}), values}];
        if (call.model().isConstant(successor) && constantIntegers(call.model(), successor) == values) {
            reconnect(call.editor(), {id, slot}, successor);
            copyShapeToOption(call.editor(), {id, slot});
        } else {
            writeIntegers(call, {id, slot}, values);
            successor = tensorAt(call.model(), {id, slot});
        }
    }
    for (const auto& [slot, values] : rewrite.constants) {
        setOperand(call, {id, slot}, values);
    }
    for (const auto& [slot, gain] : rewrite.gains) {
        multiplyConstant(call, {id, slot}, gain);
    }
    for (const auto& variable : rewrite.variables) {
        call.editor().changeTensor(tensorAt(call.model(), {id, variable.first}),
                                   [&](Tensor& tensor) { tensor.setDims(variable.second); });
    }
    if (!rewrite.options.empty()) {
        Options options = effectiveOptions(call.model(), id);
        for (const NamedValue& option : rewrite.options) {
            options.set(option.name, option.value);
        }
        call.editor().changeOperator(id, [&](Operator& op) { op.options = options; });
    }
    for (const Rewrite::Step& step : rewrite.steps) {
        insertStep(call, id, step);
    }
    if (!rewrite.permutation.empty()) {
        turnIntoTranspose(call, id, rewrite.permutation);
    }
}

} // namespace circlet::resize
