#include "core/builder/formula/functions.h"

#include "core/builder/builder.h"
#include "core/builder/formula/slicing.h"
#include "core/ops/definition.h"

#include <cmath>

namespace circlet::formula {
namespace {

/// Below this, three terms of a series are more exact than the plain formula in FLOAT32.
constexpr double nearZero = 0.01;

Value otherLeg(const Value& x) {
    return sqrt((1 - x) * (1 + x));
}

} // namespace

Value square(const Value& x) {
    return x * x;
}

Value power(const Value& base, double exponent) {
    constexpr double maxMultiplied = 64;
    if (exponent == 1) {
        return base;
    }
    if (exponent == 0.5 || exponent == -0.5) {
        return emit(exponent > 0 ? Opcode::SQRT : Opcode::RSQRT, {base});
    }
    if (exponent == -1 && isFloat(base.type())) {
        return 1 / base;
    }
    // Circle's POW takes no INT64, and for small powers multiplying is faster.
    const bool isWhole = exponent >= 2 && exponent == std::floor(exponent);
    if (isWhole && exponent <= (isFloat(base.type()) ? 3 : maxMultiplied)) {
        const Value even = square(power(base, std::floor(exponent / 2)));
        return std::fmod(exponent, 2) == 0 ? even : even * base;
    }
    return binary(Opcode::POW, base, exponent);
}

Value truncated(const Value& x) {
    return isFloat(x.type()) ? where(less(x, 0), emit(Opcode::CEIL, {x}), emit(Opcode::FLOOR, {x})) : x;
}

Value logOnePlus(const Value& x) {
    return where(less(abs(x), nearZero), x * (1 + x * (x * (1.0 / 3) - 0.5)), log(x + 1));
}

Value expMinusOne(const Value& x) {
    return where(less(abs(x), nearZero), x * (1 + x * (x * (1.0 / 6) + 0.5)), exp(x) - 1);
}

Value signOf(const Value& x) {
    return cast(less(0, x), x.type()) - cast(less(x, 0), x.type());
}

Value errorFunctionOf(const Value& x) {
    // Abramowitz and Stegun, formula 7.1.26: within 1.5e-7 before rounding.
    const Value t = 1 / (abs(x) * 0.3275911 + 1);
    Value series = t * 1.061405429;
    for (const double coefficient : {-1.453152027, 1.421413741, -0.284496736, 0.254829592}) {
        series = (series + coefficient) * t;
    }
    const Value magnitude = 1 - series * exp(-square(x));
    return emit(Opcode::SIGN, {x}) * magnitude;
}

Value tangent(const Value& x) {
    return emit(Opcode::SIN, {x}) / emit(Opcode::COS, {x});
}

Value arcTangent(const Value& x) {
    return binary(Opcode::ATAN2, x, broadcastTo(x.scalar(1), sizesOf(x)));
}

Value areaSine(const Value& x) {
    const Value size = abs(x);
    const Value magnitude = logOnePlus(size + size * (size / (1 + sqrt(1 + square(x)))));
    return where(less(x, 0), -magnitude, magnitude);
}

Value arcSine(const Value& x) {
    return binary(Opcode::ATAN2, x, otherLeg(x));
}

Value arcCosine(const Value& x) {
    return binary(Opcode::ATAN2, otherLeg(x), x);
}

Value hyperbolicSine(const Value& x) {
    return (expMinusOne(x) - expMinusOne(-x)) * 0.5;
}

Value hyperbolicCosine(const Value& x) {
    return (exp(x) + exp(-x)) * 0.5;
}

Value areaCosine(const Value& x) {
    return log(x + sqrt(x - 1) * sqrt(x + 1));
}

Value areaTangent(const Value& x) {
    return (logOnePlus(x) - logOnePlus(-x)) * 0.5;
}

Value relu(const Value& x) {
    return isFloat(x.type()) ? emit(Opcode::RELU, {x}) : maximum(x, 0);
}

Value clipped(const Value& x, std::optional<double> low, std::optional<double> high) {
    if (x.type() == TensorType::FLOAT32 && low == 0.0 && (!high || high == 6.0)) {
        return emit(high ? Opcode::RELU6 : Opcode::RELU, {x});
    }
    const auto nearest = [&](double bound) {
        return x.constant(Array::of<double>({}, {bound}).converted(x.type()));
    };
    const Value raised = low ? maximum(x, nearest(*low)) : x;
    return high ? minimum(raised, nearest(*high)) : raised;
}

Value exponentialLinear(const Value& x, double alpha, double scale, double inputScale) {
    if (alpha == 1 && inputScale == 1) {
        return emit(Opcode::ELU, {x}) * scale;
    }
    return where(less(0, x), x, expMinusOne(x * inputScale) * alpha) * scale;
}

Value softplus(const Value& x) {
    return relu(x) + logOnePlus(exp(-abs(x)));
}

Value isNan(const Value& x) {
    return binary(Opcode::NOT_EQUAL, x, x);
}

Value isMinusInfinity(const Value& x) {
    const Model& model = x.builder().model();
    const OpId producer = model.producer(x.id());
    return producer.valid() && hasTrait(model, producer, Trait::FusesActivation)
               ? binary(Opcode::LESS_EQUAL, x, std::numeric_limits<float>::lowest())
               : equal(x, -infinity);
}

Value roundedTo(const Value& x, TensorType type) {
    if (type == TensorType::FLOAT16) {
        return cast(cast(x, type), x.type());
    }
    // No runtime casts to BFLOAT16. Veltkamp's splitting drops 16 bits, unless the product overflows.
    constexpr double splitter = (1 << 16) + 1;
    const Value product = x * splitter;
    return where(less(abs(x), std::numeric_limits<float>::max() / splitter), product + (x - product), x);
}

Value mish(const Value& x) {
    return x * tanh(log(exp(x) + 1));
}

Value truncatedRemainder(const Value& a, const Value& b) {
    const Value magnitude = binary(Opcode::FLOOR_MOD, abs(a), abs(b));
    return where(less(a, 0), -magnitude, magnitude);
}

} // namespace circlet::formula
