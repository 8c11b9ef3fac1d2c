#include "core/builder/elementwise.h"

#include "core/builder/formula/delivery.h"
#include "core/builder/formula/functions.h"

namespace circlet::build {

using formula::Delivery;
using formula::Value;

TensorId add(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::ADD, {x, y}, {}, output);
}

TensorId sub(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::SUB, {x, y}, {}, output);
}

TensorId mul(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::MUL, {x, y}, {}, output);
}

TensorId div(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::DIV, {x, y}, {}, output);
}

TensorId pow(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::POW, {x, y}, {}, output);
}

TensorId min(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::MINIMUM, {x, y}, {}, output);
}

TensorId max(Builder& b, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::MAXIMUM, {x, y}, {}, output);
}

TensorId abs(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::ABS, {x}, {}, output);
}

TensorId neg(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::NEG, {x}, {}, output);
}

TensorId sqrt(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::SQRT, {x}, {}, output);
}

TensorId relu(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::RELU, {x}, {}, output);
}

TensorId sigmoid(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::LOGISTIC, {x}, {}, output);
}

TensorId tanh(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::TANH, {x}, {}, output);
}

TensorId hardSwish(Builder& b, TensorId x, TensorId output) {
    return b.add(Opcode::HARD_SWISH, {x}, {}, output);
}

TensorId affine(Builder& b, TensorId x, double factor, double offset, TensorId output) {
    return Delivery(b, output)(Value(b, x) * factor + offset);
}

TensorId erf(Builder& b, TensorId x, TensorId output) {
    return Delivery(b, output)(formula::errorFunctionOf({b, x}));
}

TensorId silu(Builder& b, TensorId x, TensorId output) {
    return mul(b, x, sigmoid(b, x), output);
}

TensorId gelu(Builder& b, TensorId x, bool approximate, TensorId output) {
    return b.add(Opcode::GELU, {x}, {{"approximate", approximate}}, output);
}

TensorId hardSigmoid(Builder& b, TensorId x, double slope, double offset, TensorId output) {
    return clip(b, affine(b, x, slope, offset), 0, 1, output);
}

TensorId prelu(Builder& b, TensorId x, TensorId slope, TensorId output) {
    return b.add(Opcode::PRELU, {x, slope}, {}, output);
}

TensorId clip(Builder& b, TensorId x, std::optional<double> lower, std::optional<double> upper,
              TensorId output) {
    return Delivery(b, output)(formula::clipped({b, x}, lower, upper));
}

TensorId identity(Builder& b, TensorId x, TensorId output) {
    return Delivery(b, output)({b, x});
}

TensorId cast(Builder& b, TensorId x, TensorType type, TensorId output) {
    return Delivery(b, output)(formula::cast({b, x}, type));
}

TensorId where(Builder& b, TensorId condition, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::SELECT_V2, {cast(b, condition, TensorType::BOOL), x, y}, {}, output);
}

} // namespace circlet::build
