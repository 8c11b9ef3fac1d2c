#include "core/lower/torch/aten/formulas.h"

#include <cmath>

namespace circlet::lower::torch {
namespace {

/// From `size` where the node has it, and otherwise like `self`.
Value filledWith(AtenCall& call, const Value& fill) {
    const Sizes sizes = call.has("size") ? call.sizes("size") : sizesOf(call.tensor());
    call.ignore({"self", "stride", "physical_layout"});
    return broadcastTo(reshape(fill, {}), sizes);
}

Lower filledWithNumber(double number) {
    return [number](AtenCall& call) {
        return filledWith(call, call.constant(Array::filled(call.resultType(), {}, number)));
    };
}

Lower filledWithArgument(const char* name) {
    return [name](AtenCall& call) { return filledWith(call, call.tensorAs(name, call.resultType())); };
}

Value constantRange(AtenCall& call) {
    const double start = call.real("start", 0);
    const double step = call.real("step", 1);
    call.ignore({"end"});
    const Shape& dims = call.result().dims;
    std::vector<double> values(tableSize(elementCount(dims).value_or(-1)));
    for (std::size_t index = 0; index < values.size(); ++index) {
        values[index] = start + step * static_cast<double>(index);
    }
    return call.constant(Array::ofReals(call.resultType(), dims, values));
}

Results lowerArange(AtenCall& call) {
    const auto isFixed = [&](const char* name) { return !call.has(name) || call.tensor(name).isConstant(); };
    if (isFixed("start") && isFixed("step") && isStatic(call.result().dims)) {
        return constantRange(call);
    }
    // ONE's importer takes no RANGE of INT64.
    const TensorType type = isFloat(call.resultType()) ? TensorType::FLOAT32 : TensorType::INT32;
    const Value end = call.tensorAs("end", type);
    return emit(Opcode::RANGE, {call.has("start") ? call.tensorAs("start", type) : end.scalar(0), end,
                                call.has("step") ? call.tensorAs("step", type) : end.scalar(1)});
}

Results lowerLinspace(AtenCall& call) {
    const double start = call.real("start");
    const double end = call.real("end");
    const std::int64_t steps = call.integer("steps");
    std::vector<double> values(tableSize(steps), start);
    for (std::size_t index = 1; index < values.size(); ++index) {
        values[index] = std::lerp(start, end, static_cast<double>(index) / static_cast<double>(steps - 1));
    }
    return call.constant(Array::ofReals(TensorType::FLOAT32, {steps}, values));
}

Results lowerEye(AtenCall& call) {
    const Size rows = call.size("n");
    return equal(diagonalOffsets(call.constant({}), rows, call.has("m") ? call.size("m") : rows), 0);
}

Lower triangle(Opcode keepIf) {
    return [keepIf](AtenCall& call) {
        const Value x = call.tensor();
        const Value offsets = diagonalOffsets(x, sizeOf(x, -2), sizeOf(x, -1));
        return where(binary(keepIf, offsets, call.size("diagonal", 0).toValue(x)), x, 0);
    };
}

Results lowerOneHot(AtenCall& call) {
    const Value labels = call.tensor();
    if (call.size("num_classes", -1).is(-1)) {
        call.refuse("num_classes", "must be given: the result's shape would depend on values");
    }
    return equal(unsqueeze(labels, -1), cast(iota(labels, call.size("num_classes")), labels.type()));
}

} // namespace

void addCreation(Registry& registry) {
    // What `empty` holds is not defined, so zeros will do.
    registry.add("empty empty_like empty_permuted empty_strided new_empty new_empty_strided",
                 filledWithNumber(0));
    registry.add("zeros zeros_like new_zeros zero", filledWithNumber(0));
    registry.add("ones ones_like new_ones", filledWithNumber(1));
    registry.add("full full_like new_full", filledWithArgument("fill_value"));
    registry.add("fill", filledWithArgument("value"));
    registry.add("scalar_tensor", [](AtenCall& call) { return call.tensorAs("s", call.resultType()); });
    registry.add("arange", lowerArange);
    registry.add("linspace", lowerLinspace);
    registry.add("eye", lowerEye);
    registry.add("tril", triangle(Opcode::LESS_EQUAL));
    registry.add("triu", triangle(Opcode::GREATER_EQUAL));
    registry.add("one_hot", lowerOneHot);
}

} // namespace circlet::lower::torch
