#include "core/edit/legalize/erf_gelu.h"

#include "core/builder/builder.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"

#include <cmath>
#include <numbers>

namespace circlet {
namespace {

struct WithNumber {
    TensorId other;
    double number = 0;
};

bool isPlain(const Model& model, OpId id, Opcode opcode) {
    return id.valid() && model.opcode(id) == opcode && model.op(id).inputs.size() == 2 &&
           model.op(id).outputs.size() == 1 && fusedActivation(model, id) == Activation::NONE;
}

std::optional<WithNumber> withNumber(const Model& model, OpId id, Opcode opcode) {
    for (const std::size_t slot : {1U, 0U}) {
        const bool mayBeHere = isPlain(model, id, opcode) && (slot == 1 || opcode != Opcode::DIV);
        const auto values = mayBeHere ? smallConstant(model, model.op(id).input(slot), 1) : std::nullopt;
        if (values && values->size() == 1 && values->type() == TensorType::FLOAT32) {
            return WithNumber{model.op(id).input(1 - slot), values->real(0)};
        }
    }
    return std::nullopt;
}

/// The tensor as a multiple of another, or else of itself.
WithNumber asMultiple(const Model& model, TensorId id) {
    const auto quotient = withNumber(model, model.producer(id), Opcode::DIV);
    return quotient ? WithNumber{quotient->other, 1 / quotient->number}
                    : withNumber(model, model.producer(id), Opcode::MUL).value_or(WithNumber{id, 1});
}

OpId onlyReaderAfter(const Model& model, OpId id) {
    const TensorId result = id.valid() ? model.op(id).output() : TensorId();
    return model.consumers(result).size() == 1 && !model.isOutput(result) ? model.consumers(result)[0].op
                                                                          : OpId();
}

struct Formula {
    TensorId x;
    double scale = 1;
    /// From the last operator back. Those of them that nothing else reads go.
    std::vector<OpId> operators;
};

std::optional<Formula> formulaAround(const Model& model, OpId erf) {
    const Operator& op = model.op(erf);
    const OpId sum = onlyReaderAfter(model, erf);
    const OpId product = onlyReaderAfter(model, sum);
    const WithNumber argument = asMultiple(model, op.input(0));
    const std::string_view code = model.customCode(op);
    if ((code != "Erf" && code != "FlexErf") || op.inputs.size() != 1 || op.outputs.size() != 1 ||
        withNumber(model, sum, Opcode::ADD).value_or(WithNumber()).number != 1 ||
        !isPlain(model, product, Opcode::MUL) ||
        !(std::abs(argument.number * std::numbers::sqrt2 - 1) < 1e-6)) {
        return std::nullopt;
    }
    const Operator& last = model.op(product);
    const TensorId factor = last.input(last.input(0) == model.op(sum).output() ? 1 : 0);
    const WithNumber multiple = factor == argument.other ? WithNumber{factor, 1} : asMultiple(model, factor);
    const Tensor* x = model.findTensor(argument.other);
    const Tensor* result = model.findTensor(last.output());
    if (multiple.other != argument.other || x == nullptr || result == nullptr ||
        x->type != TensorType::FLOAT32 || x->dims() != result->dims()) {
        return std::nullopt;
    }
    return Formula{argument.other,
                   multiple.number,
                   {product, sum, erf, model.producer(op.input(0)), model.producer(factor)}};
}

} // namespace

bool isErfOfGelu(const Model& model, OpId id) {
    return formulaAround(model, id).has_value();
}

void erfToGelu(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const std::optional<Formula> formula = formulaAround(model, id);
    if (!formula) {
        fail("{} is not the Erf of a GELU", objectName(model, Object::of(id)));
    }
    const OpId last = formula->operators.front();
    const TensorId output = model.op(last).output();
    Builder builder(editor, model.subgraphOf(id));
    builder.insertBefore(last);
    builder.setNamePrefix(std::string(model.name(last)) + "/");
    editor.setCurrentOrigins(model.op(id).origins);
    editor.changeOperator(last, [](Operator& op) { op.outputs.clear(); });
    const bool isWhole = formula->scale == 0.5;
    const TensorId gelu = builder.add(Opcode::GELU, {formula->x}, {}, isWhole ? output : TensorId());
    if (!isWhole) {
        builder.add(Opcode::MUL, {gelu, builder.scalar(TensorType::FLOAT32, 2 * formula->scale)}, {}, output);
    }
    editor.setCurrentOrigins({});
    for (const OpId each : formula->operators) {
        if (model.contains(each) && model.consumers(model.op(each).output()).empty() &&
            !model.isOutput(model.op(each).output())) {
            removeWithLeftovers(editor, each);
        }
    }
}

} // namespace circlet
