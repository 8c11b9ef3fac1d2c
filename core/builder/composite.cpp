#include "core/builder/composite.h"

#include "core/base/text.h"
#include "core/model/constants.h"

#include <algorithm>
#include <numeric>

namespace circlet::build {
namespace {

void checkOutput(const Builder& b, TensorId result, TensorId output) {
    const Model& model = b.model();
    const bool sameType = b.type(result) == b.type(output);
    if (!sameType || !shapesAgree(b.dims(result), b.dims(output))) {
        Diagnostic mismatch{.code = sameType ? "output-shape" : "output-type",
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

} // namespace

Delivery::Delivery(Builder& builder, TensorId output)
    : builder_(builder), output_(output), firstNewSlot_(builder.model().tensorSlots()) {}

TensorId Delivery::operator()(TensorId result) const {
    if (output_.isNone()) {
        return result;
    }
    checkOutput(builder_, result, output_);
    const Model& model = builder_.model();
    const OpId last = model.producer(result);
    if (result.slot() < firstNewSlot_ || !last.valid() || !model.consumers(result).empty()) {
        return reshapeTo(builder_, result, sizesOf(builder_, result), output_);
    }
    builder_.editor().changeOperator(
        last, [&](Operator& op) { std::replace(op.outputs.begin(), op.outputs.end(), result, output_); });
    builder_.editor().removeTensor(result);
    return output_;
}

std::optional<Array> constantOf(const Builder& b, TensorId id) {
    return b.model().isConstant(id) && !b.model().tensor(id).isQuantized()
               ? smallConstant(b.model(), id, INT64_MAX - 1)
               : std::nullopt;
}

TensorId derivedConstant(Builder& b, TensorId from, const Array& values) {
    return b.constant(values, b.model().tensor(from).name);
}

TensorId scalarLike(Builder& b, TensorId x, double value) {
    return b.scalar(b.type(x), value);
}

std::int64_t staticSize(const Builder& b, TensorId x, int axis, std::string_view what) {
    const Shape dims = b.dims(x);
    if (dims.at(axis) == dynamicDim) {
        fail("{} needs a fixed size for dimension {} of {}", what, axis, formatShape(dims));
    }
    return dims[axis];
}

Shape alongAxis(int rank, int axis, std::int64_t size) {
    Shape shape(rank, 1);
    shape.at(axis) = size;
    return shape;
}

Axes axisRange(int first, int end) {
    Axes axes(std::max(end - first, 0));
    std::iota(axes.begin(), axes.end(), first);
    return axes;
}

} // namespace circlet::build
