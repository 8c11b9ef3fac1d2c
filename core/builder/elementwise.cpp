#include "core/builder/elementwise.h"

#include "core/builder/composite.h"

#include <array>
#include <cmath>

namespace circlet::build {
namespace {

/// The nearest value that the tensor's type can hold.
TensorId boundLike(Builder& b, TensorId x, double bound) {
    return b.constant(Array::of<double>({}, {bound}).converted(b.type(x)));
}

std::optional<Opcode> activationBetween(std::optional<double> lower, std::optional<double> upper) {
    if (lower == 0.0 && !upper) {
        return Opcode::RELU;
    }
    if (lower == 0.0 && upper == 6.0) {
        return Opcode::RELU6;
    }
    return std::nullopt;
}

} // namespace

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
    const Delivery deliver(b, output);
    const TensorId scaled = factor == 1 ? x : mul(b, x, scalarLike(b, x, factor));
    return deliver(offset == 0 ? scaled : add(b, scaled, scalarLike(b, x, offset)));
}

TensorId erf(Builder& b, TensorId x, TensorId output) {
    // Abramowitz and Stegun, formula 7.1.26: within 1.5e-7 before rounding.
    constexpr double spread = 0.3275911;
    constexpr std::array coefficients{1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592};
    const Delivery deliver(b, output);
    const TensorId one = scalarLike(b, x, 1);
    const TensorId t = div(b, one, affine(b, abs(b, x), spread, 1));
    TensorId series = affine(b, t, coefficients[0]);
    for (const double coefficient : std::span(coefficients).subspan(1)) {
        series = mul(b, affine(b, series, 1, coefficient), t);
    }
    const TensorId tail = mul(b, series, b.add(Opcode::EXP, {neg(b, mul(b, x, x))}));
    const TensorId magnitude = sub(b, one, tail);
    return deliver(mul(b, b.add(Opcode::SIGN, {x}), magnitude));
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
    if (const auto activation = activationBetween(lower, upper);
        activation && b.type(x) == TensorType::FLOAT32) {
        return b.add(*activation, {x}, {}, output);
    }
    const Delivery deliver(b, output);
    const TensorId raised = lower ? max(b, x, boundLike(b, x, *lower)) : x;
    return deliver(upper ? min(b, raised, boundLike(b, x, *upper)) : raised);
}

TensorId identity(Builder& b, TensorId x, TensorId output) {
    return Delivery(b, output)(x);
}

TensorId cast(Builder& b, TensorId x, TensorType type, TensorId output) {
    const Delivery deliver(b, output);
    if (b.type(x) == type) {
        return deliver(x);
    }
    return deliver(b.add(Opcode::CAST, {x}, {{"in_data_type", b.type(x)}, {"out_data_type", type}}));
}

TensorId where(Builder& b, TensorId condition, TensorId x, TensorId y, TensorId output) {
    return b.add(Opcode::SELECT_V2, {cast(b, condition, TensorType::BOOL), x, y}, {}, output);
}

} // namespace circlet::build
