#include "core/lower/spelled_gelu.h"

#include "core/model/constants.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace circlet {
namespace {

/// A tensor times a number.
struct Multiple {
    TensorId tensor;
    double factor = 1;
};

bool isCloseTo(double value, double wanted) {
    return std::abs(value - wanted) < 1e-5;
}

std::optional<double> numberIn(const Model& model, TensorId id) {
    const std::optional<Array> values = smallConstant(model, id, 1);
    return values && values->size() == 1 ? std::optional(values->real(0)) : std::nullopt;
}

TensorId otherOperand(const Operator& op, TensorId known) {
    return op.input(op.input(0) == known ? 1 : 0);
}

/// Looks through one MUL or DIV by a number.
Multiple asMultiple(const Model& model, TensorId id) {
    const OpId producer = model.producer(id);
    const Opcode opcode = producer.valid() ? model.opcode(producer) : noOpcode;
    if (opcode != Opcode::MUL && opcode != Opcode::DIV) {
        return {id};
    }
    const Operator& op = model.op(producer);
    if (const std::optional<double> right = numberIn(model, op.input(1))) {
        return {op.input(0), opcode == Opcode::MUL ? *right : 1 / *right};
    }
    const std::optional<double> left = numberIn(model, op.input(0));
    return left && opcode == Opcode::MUL ? Multiple{op.input(1), *left} : Multiple{id};
}

/// None unless one operator of this kind is all that reads the tensor.
OpId soleReader(const Model& model, TensorId id, Opcode opcode) {
    const std::span<const Use> uses = model.consumers(id);
    return uses.size() == 1 && !model.isOutput(id) && model.opcode(uses[0].op) == opcode ? uses[0].op
                                                                                         : OpId();
}

void becomeGelu(Editor& editor, OpId last, TensorId x, const std::vector<OpId>& absorbed) {
    const CodeId code = editor.codeFor(Opcode::GELU);
    editor.changeOperator(last, [&](Operator& op) {
        op.code = code;
        op.inputs = {x};
        op.options = Options("GeluOptions");
    });
    for (const OpId id : absorbed) {
        editor.inheritOrigins(last, id);
    }
}

} // namespace

bool fuseSpelledGelu(Editor& editor, TensorId erfInput, TensorId erfOutput) {
    const Model& model = editor.model();
    const Multiple scaled = asMultiple(model, erfInput);
    OpId last = soleReader(model, erfOutput, Opcode::ADD);
    if (!isCloseTo(scaled.factor, 1 / std::numbers::sqrt2) || !last.valid() ||
        numberIn(model, otherOperand(model.op(last), erfOutput)) != 1.0) {
        return false;
    }
    const TensorId x = scaled.tensor;
    std::vector<OpId> absorbed{model.producer(erfInput), model.producer(erfOutput)};
    double factor = 1;
    bool hasX = false;
    while (!hasX || !isCloseTo(factor, 0.5)) {
        const TensorId product = model.op(last).output();
        absorbed.push_back(std::exchange(last, soleReader(model, product, Opcode::MUL)));
        if (!last.valid()) {
            return false;
        }
        const TensorId other = otherOperand(model.op(last), product);
        const Multiple multiple = other == x ? Multiple{x} : asMultiple(model, other);
        const std::optional<double> number = numberIn(model, other);
        if (!number && (multiple.tensor != x || std::exchange(hasX, true))) {
            return false;
        }
        factor *= number.value_or(multiple.factor);
    }
    if (model.tensor(model.op(last).output()).dims() != model.tensor(x).dims()) {
        return false;
    }
    becomeGelu(editor, last, x, absorbed);
    return true;
}

} // namespace circlet
