#include "core/builder/formula/value.h"

#include "core/builder/builder.h"
#include "core/model/constants.h"
#include "core/model/large_constants.h"

#include <algorithm>

namespace circlet::formula {
namespace {

bool isNumber(const Operand& operand, double number) {
    return !operand.value && operand.number == number;
}

} // namespace

std::int64_t axisAmong(std::int64_t position, std::int64_t rank) {
    const std::optional<int> normal = normalizedAxis(position, rank);
    if (!normal) {
        fail("dimension {} is out of range for a tensor of rank {}", position, rank);
    }
    return *normal;
}

Builder& Value::builder() const {
    if (builder_ == nullptr) {
        fail("None stands where a tensor belongs");
    }
    return *builder_;
}

TensorType Value::type() const {
    return builder().type(id_);
}

Shape Value::dims() const {
    return builder().dims(id_);
}

std::int64_t Value::axis(std::int64_t position) const {
    return rank() == 0 && normalizedAxis(position, 1) ? 0 : properAxis(position);
}

std::int64_t Value::dim(std::int64_t position) const {
    const std::int64_t index = axis(position);
    return rank() == 0 ? 1 : dims()[index];
}

std::int64_t Value::staticDim(std::int64_t position) const {
    if (dim(position) == dynamicDim) {
        fail("it needs a static size in dimension {} of a tensor of shape {}", axis(position),
             formatShape(dims()));
    }
    return dim(position);
}

std::int64_t Value::staticCount() const {
    const std::optional<std::int64_t> count = elementCount(dims());
    if (!count) {
        fail("it needs a static shape, not {}", formatShape(dims()));
    }
    return *count;
}

bool Value::isConstant() const {
    return builder().model().isConstant(id_);
}

Array Value::values() const {
    if (!isConstant()) {
        fail("it needs values that are known only when the model runs");
    }
    return readConstant(builder().model(), id_);
}

std::optional<Array> Value::plainValues() const {
    const Model& model = builder().model();
    return isConstant() && !model.tensor(id_).isQuantized() ? smallConstant(model, id_, INT64_MAX - 1)
                                                            : std::nullopt;
}

Value Value::derived(const Array& array) const {
    if (staysOutOfMemory(data()) && array.type() == type()) {
        return derived(array.shape(), derivedBytes(data(), array));
    }
    return with(builder().constant(array, builder().model().tensor(id_).name));
}

Value Value::derived(const Shape& shape, Bytes data) const {
    const Model& model = builder().model();
    const std::string& name = model.tensor(id_).name;
    return with(data.file() ? builder().weights(fmt::format("{}_{}", name, model.tensorSlots()), type(),
                                                shape, std::move(data))
                            : builder().constant(Array(type(), shape, data.load()), name));
}

const Bytes& Value::data() const {
    return builder().model().data(id_);
}

Value Value::constant(const Array& array) const {
    return with(builder().constant(array));
}

Value Value::scalar(double number) const {
    return with(builder().scalar(type(), number));
}

Value Value::indices(const std::vector<std::int64_t>& numbers) const {
    return with(builder().integers(numbers));
}

std::vector<TensorId> idsOf(const Values& values) {
    std::vector<TensorId> ids;
    std::ranges::transform(values, std::back_inserter(ids), &Value::id);
    return ids;
}

Values valuesOf(Builder& builder, const std::vector<TensorId>& ids) {
    Values values;
    for (const TensorId id : ids) {
        values.emplace_back(builder, id);
    }
    return values;
}

Values emitAll(Opcode opcode, const Values& inputs, const std::vector<NamedValue>& options) {
    Builder& builder = (inputs.empty() ? Value() : inputs.front()).builder();
    return valuesOf(builder, builder.addMany(opcode, idsOf(inputs), options));
}

Value emit(Opcode opcode, const Values& inputs, const std::vector<NamedValue>& options) {
    return emitAll(opcode, inputs, options).at(0);
}

Value cast(const Value& x, TensorType type) {
    return x.type() == type ? x
                            : emit(Opcode::CAST, {x}, {{"in_data_type", x.type()}, {"out_data_type", type}});
}

TensorType arithmeticType(TensorType type) {
    if (type == TensorType::UINT32 || type == TensorType::UINT64) {
        return TensorType::INT64;
    }
    return elementSize(type) < sizeof(std::int32_t) ? TensorType::INT32 : type;
}

Value widened(const Value& x) {
    return cast(x, arithmeticType(x.type()));
}

void adoptStaticSizes(const Value& value, const Shape& stated) {
    Editor& editor = value.builder().editor();
    Shape dims = value.dims();
    for (std::size_t axis = 0; axis < dims.size() && dims.size() == stated.size(); ++axis) {
        dims[axis] = dims[axis] == dynamicDim ? stated[axis] : dims[axis];
    }
    if (dims != value.dims() && editor.model().producer(value.id()).valid()) {
        editor.changeTensor(value.id(), [&](Tensor& tensor) { tensor.setDims(dims); });
    }
}

Value binary(Opcode opcode, const Operand& a, const Operand& b) {
    return emit(opcode, {a.beside(b), b.beside(a)});
}

Value logical(Opcode opcode, const Value& a, const Value& b) {
    // ONE's importer takes the first operand of these two for the shape of the result.
    const std::optional<Shape> result = broadcastShapes(a.dims(), b.dims());
    if ((opcode != Opcode::LOGICAL_AND && opcode != Opcode::LOGICAL_OR) || result == a.dims()) {
        return binary(opcode, a, b);
    }
    if (result == b.dims()) {
        return binary(opcode, b, a);
    }
    return opcode == Opcode::LOGICAL_AND ? where(a, b, 0) : where(a, 1, b);
}

Value operator+(const Operand& a, const Operand& b) {
    return isNumber(b, 0) ? a.value : binary(Opcode::ADD, a, b);
}

Value operator-(const Operand& a, const Operand& b) {
    return binary(Opcode::SUB, a, b);
}

Value operator*(const Operand& a, const Operand& b) {
    return isNumber(b, 1) ? a.value : binary(Opcode::MUL, a, b);
}

Value operator/(const Operand& a, const Operand& b) {
    return binary(Opcode::DIV, a, b);
}

Value operator-(const Value& x) {
    return emit(Opcode::NEG, {x});
}

Value less(const Operand& a, const Operand& b) {
    return binary(Opcode::LESS, a, b);
}

Value equal(const Operand& a, const Operand& b) {
    return binary(Opcode::EQUAL, a, b);
}

Value minimum(const Operand& a, const Operand& b) {
    return binary(Opcode::MINIMUM, a, b);
}

Value maximum(const Operand& a, const Operand& b) {
    return binary(Opcode::MAXIMUM, a, b);
}

Value where(const Value& condition, const Operand& whenTrue, const Operand& whenFalse) {
    const Value first =
        whenTrue.value || whenFalse.value
            ? whenTrue.beside(whenFalse)
            : condition.with(condition.builder().scalar(TensorType::FLOAT32, whenTrue.number));
    return emit(Opcode::SELECT_V2, {condition, first, whenFalse.beside(first)});
}

Value abs(const Value& x) {
    // Circle's ABS takes no INT64.
    return isFloat(x.type()) ? emit(Opcode::ABS, {x}) : maximum(x, -x);
}

Value exp(const Value& x) {
    return emit(Opcode::EXP, {x});
}

Value log(const Value& x) {
    return emit(Opcode::LOG, {x});
}

Value sqrt(const Value& x) {
    return emit(Opcode::SQRT, {x});
}

Value tanh(const Value& x) {
    return emit(Opcode::TANH, {x});
}

Value sigmoid(const Value& x) {
    return emit(Opcode::LOGISTIC, {x});
}

Value logicalNot(const Value& x) {
    return emit(Opcode::LOGICAL_NOT, {x});
}

} // namespace circlet::formula
