#include "core/builder/formula/delivery.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/formula/size.h"
#include "core/ops/codes.h"

#include <algorithm>

namespace circlet::formula {
namespace {

void checkOutput(const Builder& b, TensorId result, TensorId output) {
    const Model& model = b.model();
    const bool sameType = b.type(result) == b.type(output);
    if (!sameType || !shapesAgree(b.dims(result), b.dims(output))) {
        Diagnostic mismatch{.code = nameOf(sameType ? Code::OUTPUT_SHAPE : Code::OUTPUT_TYPE),
                            .place = {.subgraph = b.subgraph(), .tensor = output}};
        mismatch.found = sameType ? formatShape(b.dims(output)) : nameOf(b.type(output));
        mismatch.expected = sameType ? formatShape(b.dims(result)) : nameOf(b.type(result));
        mismatch.remedy = {.type = b.type(result), .shape = b.dims(result)};
        mismatch.message =
            fmt::format("the output {} is declared as {}, but the result is {}",
                        inQuotes(model.tensor(output).name), mismatch.found, mismatch.expected);
        throw BuildError(std::move(mismatch));
    }
    if (model.producer(output).valid() || model.isInput(output) || !model.data(output).empty()) {
        fail("{} cannot be an output: it has a value already", inQuotes(model.tensor(output).name));
    }
}

TensorId copyInto(const Value& x, TensorId output) {
    const Shape dims = x.dims();
    return std::ranges::count(dims, dynamicDim) > 1
               ? x.builder().add(Opcode::RESHAPE, {x.id(), shapeOf(x, TensorType::INT32).id()}, {}, output)
               : x.builder().add(Opcode::RESHAPE, {x.id(), x.indices(dims).id()}, {{"new_shape", dims}},
                                 output);
}

} // namespace

Delivery::Delivery(Builder& builder, TensorId output)
    : builder_(builder), output_(output), firstNewSlot_(builder.model().tensorSlots()) {}

TensorId Delivery::operator()(const Value& value) const {
    const TensorId result = value.id();
    if (output_.isNone()) {
        return result;
    }
    checkOutput(builder_, result, output_);
    const Model& model = builder_.model();
    const OpId last = model.producer(result);
    if (result.slot() < firstNewSlot_ || !last.valid() || !model.consumers(result).empty()) {
        return copyInto(value, output_);
    }
    builder_.editor().changeOperator(
        last, [&](Operator& op) { std::replace(op.outputs.begin(), op.outputs.end(), result, output_); });
    builder_.editor().removeTensor(result);
    return output_;
}

} // namespace circlet::formula
