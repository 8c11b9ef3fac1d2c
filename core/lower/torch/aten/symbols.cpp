// Python's arithmetic on sizes that are known only when the model runs. Such a number is a scalar tensor.
#include "core/lower/torch/aten/formulas.h"

#include <algorithm>

namespace circlet::lower::torch {
namespace {

/// PyTorch's versions name these arguments differently, so they go by position.
Value positional(AtenCall& call, std::size_t index, TensorType type) {
    const std::vector<NamedArgument>& inputs = call.node().inputs;
    if (index >= inputs.size()) {
        fail("it lacks argument {}", index);
    }
    call.ignore({inputs[index].name});
    const Argument& argument = inputs[index].value;
    if (argument.kind == Argument::Kind::Int && type == TensorType::INT32) {
        // Guards compare sizes with the largest 64-bit integer.
        return call.constant(
            Array::ofIntegers(type, {}, {std::clamp<std::int64_t>(argument.integer, INT32_MIN, INT32_MAX)}));
    }
    return cast(call.valueOf(argument), type);
}

/// FLOAT32 if the result or an argument is a float, and otherwise INT32.
TensorType numberType(AtenCall& call) {
    const auto isReal = [&](const NamedArgument& input) { return isFloat(call.valueOf(input.value).type()); };
    const bool real = isFloat(call.resultType()) || std::ranges::any_of(call.node().inputs, isReal);
    return real ? TensorType::FLOAT32 : TensorType::INT32;
}

Lower onNumbers(Opcode opcode, std::optional<TensorType> fixedType = {}) {
    return [=](AtenCall& call) {
        const TensorType type = fixedType ? *fixedType : numberType(call);
        Values operands;
        while (operands.size() < call.node().inputs.size()) {
            operands.push_back(positional(call, operands.size(), type));
        }
        return emit(opcode, operands);
    };
}

/// The cast to the result's type does the work.
Results lowerNumberConversion(AtenCall& call) {
    return positional(call, 0, call.resultType());
}

Results lowerAssertion(AtenCall& call) {
    for (const NamedArgument& input : call.node().inputs) {
        call.ignore({input.name});
    }
    return Values();
}

} // namespace

void addSymbols(Registry& registry) {
    registry.add("sym_size", [](AtenCall& call) {
        return sizeOf(call.tensor(), call.integer("dim")).toValue(call.tensor());
    });
    registry.add("sym_numel",
                 [](AtenCall& call) { return product(sizesOf(call.tensor())).toValue(call.tensor()); });
    registry.add("item _local_scalar_dense torch.sym_float torch.sym_int math.trunc _operator.pos",
                 lowerNumberConversion);
    const std::pair<const char*, Opcode> operators[] = {{"_operator.add", Opcode::ADD},
                                                        {"_operator.sub", Opcode::SUB},
                                                        {"_operator.mul", Opcode::MUL},
                                                        {"_operator.truediv", Opcode::DIV},
                                                        {"_operator.floordiv", Opcode::FLOOR_DIV},
                                                        {"_operator.mod", Opcode::FLOOR_MOD},
                                                        {"_operator.pow", Opcode::POW},
                                                        {"_operator.neg", Opcode::NEG},
                                                        {"_operator.eq", Opcode::EQUAL},
                                                        {"_operator.ne", Opcode::NOT_EQUAL},
                                                        {"_operator.lt", Opcode::LESS},
                                                        {"_operator.le", Opcode::LESS_EQUAL},
                                                        {"_operator.gt", Opcode::GREATER},
                                                        {"_operator.ge", Opcode::GREATER_EQUAL},
                                                        {"torch.sym_min", Opcode::MINIMUM},
                                                        {"torch.sym_max", Opcode::MAXIMUM}};
    for (const auto& [name, opcode] : operators) {
        registry.add(name, onNumbers(opcode));
    }
    registry.add("math.floor", onNumbers(Opcode::FLOOR, TensorType::FLOAT32));
    registry.add("math.ceil", onNumbers(Opcode::CEIL, TensorType::FLOAT32));
    registry.add("torch._sym_sqrt", onNumbers(Opcode::SQRT, TensorType::FLOAT32));
    registry.add("_operator.and_", onNumbers(Opcode::LOGICAL_AND, TensorType::BOOL));
    registry.add("_operator.or_", onNumbers(Opcode::LOGICAL_OR, TensorType::BOOL));
    registry.add("torch.sym_not", onNumbers(Opcode::LOGICAL_NOT, TensorType::BOOL));
    registry.add("_assert_async _assert_scalar _assert_tensor_metadata sym_constrain_range "
                 "sym_constrain_range_for_size",
                 lowerAssertion);
}

} // namespace circlet::lower::torch
