// Tensors as values, so that code which makes a graph reads like its formula. Each operation emits through
// the builder.
#pragma once

#include "core/base/bytes.h"
#include "core/base/error.h"
#include "core/model/array.h"
#include "core/model/ids.h"
#include "core/schema/record.h"

#include <limits>

namespace circlet {
class Builder;
}

namespace circlet::formula {

using Axes = std::vector<std::int64_t>;

/// In [0, rank), counting from the end if negative. Throws if it is out of range.
std::int64_t axisAmong(std::int64_t position, std::int64_t rank);

class Value {
public:
    /// No tensor: an omitted argument, or a result that is not made.
    Value() = default;
    Value(Builder& builder, TensorId id) : builder_(&builder), id_(id) {}

    explicit operator bool() const { return id_.valid(); }
    TensorId id() const { return id_; }
    Builder& builder() const;

    TensorType type() const;
    Shape dims() const;
    std::int64_t rank() const { return std::ssize(dims()); }
    /// In [0, rank), counting from the end if negative. A scalar has the axis 0, as in PyTorch.
    std::int64_t axis(std::int64_t position) const;
    /// The same, but a scalar has no axis.
    std::int64_t properAxis(std::int64_t position) const { return axisAmong(position, rank()); }
    std::int64_t dim(std::int64_t position) const;
    /// These two throw if a size is dynamic.
    std::int64_t staticDim(std::int64_t position) const;
    std::int64_t staticCount() const;
    bool isConstant() const;
    /// Throws unless it is a constant.
    Array values() const;
    /// Nothing unless it is a constant that is readable and not quantised.
    std::optional<Array> plainValues() const;

    // Other tensors of the same subgraph.
    Value with(TensorId other) const { return {builder(), other}; }
    Value constant(const Array& array) const;
    /// A constant that is worked out from this one, and named after it.
    Value derived(const Array& array) const;
    /// The same for bytes of this value's type, which may lie in a file.
    Value derived(const Shape& shape, Bytes data) const;
    /// Of a constant.
    const Bytes& data() const;
    /// Of this value's type.
    Value scalar(double number) const;
    /// An INT32 vector.
    Value indices(const std::vector<std::int64_t>& numbers) const;

private:
    Builder* builder_ = nullptr;
    TensorId id_;
};

using Values = std::vector<Value>;

std::vector<TensorId> idsOf(const Values& values);
Values valuesOf(Builder& builder, const std::vector<TensorId>& ids);

/// Any Circle operator. Options that are not named have the builder's defaults.
Value emit(Opcode opcode, const Values& inputs, const std::vector<NamedValue>& options = {});
Values emitAll(Opcode opcode, const Values& inputs, const std::vector<NamedValue>& options = {});
/// Floats are truncated, and whatever is not 0 is true.
Value cast(const Value& x, TensorType type);

/// The type in which Circle can do arithmetic on such elements: a signed one of at least 32 bits.
TensorType arithmeticType(TensorType type);
Value widened(const Value& x);
/// Gives a computed tensor the sizes that the source states and inference does not know.
void adoptStaticSizes(const Value& value, const Shape& stated);

/// A value, or a number that takes the type of the other operand.
struct Operand {
    Operand(const Value& tensor) : value(tensor) {}
    Operand(double constant) : number(constant) {}

    Value beside(const Operand& other) const { return value ? value : other.value.scalar(number); }

    Value value;
    double number = 0;
};

Value binary(Opcode opcode, const Operand& a, const Operand& b);
/// LOGICAL_AND, LOGICAL_OR or NOT_EQUAL of BOOL tensors.
Value logical(Opcode opcode, const Value& a, const Value& b);
// Adding the number 0 and multiplying by the number 1 emit nothing.
Value operator+(const Operand& a, const Operand& b);
Value operator-(const Operand& a, const Operand& b);
Value operator*(const Operand& a, const Operand& b);
Value operator/(const Operand& a, const Operand& b);
Value operator-(const Value& x);
Value less(const Operand& a, const Operand& b);
Value equal(const Operand& a, const Operand& b);
Value minimum(const Operand& a, const Operand& b);
Value maximum(const Operand& a, const Operand& b);
/// FLOAT32 if both alternatives are numbers.
Value where(const Value& condition, const Operand& whenTrue, const Operand& whenFalse);

Value abs(const Value& x);
Value exp(const Value& x);
Value log(const Value& x);
Value sqrt(const Value& x);
Value tanh(const Value& x);
Value sigmoid(const Value& x);
Value logicalNot(const Value& x);

inline constexpr double infinity = std::numeric_limits<double>::infinity();

} // namespace circlet::formula
