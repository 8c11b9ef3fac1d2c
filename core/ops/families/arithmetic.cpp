#include "core/base/checked.h"
#include "core/ops/rules/common.h"

#include <algorithm>

namespace circlet::ops {
namespace {

using Folded = std::optional<std::int64_t>;

Folded difference(std::int64_t x, std::int64_t y) {
    return checkedAdd(x, -y);
}

Folded quotient(std::int64_t x, std::int64_t y) {
    return y != 0 ? Folded(x / y) : std::nullopt;
}

Folded flooredQuotient(std::int64_t x, std::int64_t y) {
    return y != 0 ? Folded(x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0)) : std::nullopt;
}

Folded flooredRemainder(std::int64_t x, std::int64_t y) {
    return y != 0 ? Folded(x % y + (x % y != 0 && (x < 0) != (y < 0) ? y : 0)) : std::nullopt;
}

Folded larger(std::int64_t x, std::int64_t y) {
    return std::max(x, y);
}

Folded smaller(std::int64_t x, std::int64_t y) {
    return std::min(x, y);
}

template <Folded (*Combine)(std::int64_t, std::int64_t)>
void foldingRule(RuleCall& call) {
    broadcastInputs(call);
    combineValues(call, Combine);
}

Define folding(Define define, void (*rule)(RuleCall&), TypeSet more = {}) {
    return binary(define, numberTypes | boolType | more).traits({Trait::FollowsValues}).rule(rule);
}

void addNRule(RuleCall& call) {
    call.out().shape = commonShape(call);
}

Cost addNCost(const RuleCall& call) {
    return arithmeticCost({outputWork(call), static_cast<std::int64_t>(call.inputCount()) - 1});
}

void cumsumRule(RuleCall& call) {
    sameShape(call);
    call.axis(1, call.rank(0));
}

void complexPartRule(RuleCall& call) {
    if (call.hasType(0, complexTypes)) {
        call.out().type =
            call.hasType(0, {TensorType::COMPLEX64}) ? TensorType::FLOAT32 : TensorType::FLOAT64;
    }
    sameShape(call);
}

void rfft2dRule(RuleCall& call) {
    call.out().type = call.hasType(0, {TensorType::FLOAT64}) ? TensorType::COMPLEX128 : TensorType::COMPLEX64;
    call.requireCount(1, 2, "a length for each of the last two dimensions");
    const Shape lengths = call.sizes(1, 1);
    Shape output = call.shape(0);
    output[output.size() - 2] = lengths[0];
    output.back() = plus(over(lengths[1], 2), 1);
    call.setShape(std::move(output));
}

void defineBinaryArithmetic(Registry& registry) {
    folding(registry.add(Opcode::ADD,
                         "Adds two tensors element by element, with broadcasting, and applies the fused "
                         "activation."),
            foldingRule<checkedAdd>, {TensorType::STRING})
        .traits({Trait::FusesActivation})
        .holds("y", content::zero);
    folding(registry.add(Opcode::SUB,
                         "Subtracts y from x element by element, with broadcasting, and applies the fused "
                         "activation."),
            foldingRule<difference>)
        .traits({Trait::FusesActivation})
        .holds("y", content::zero);
    folding(
        registry.add(Opcode::MUL,
                     "Multiplies two tensors element by element, with broadcasting, and applies the fused "
                     "activation."),
        foldingRule<checkedMultiply>)
        .traits({Trait::FusesActivation});
    folding(registry.add(Opcode::DIV,
                         "Divides x by y element by element, with broadcasting, and applies the fused "
                         "activation. Integers are rounded towards zero."),
            foldingRule<quotient>)
        .staysFloat()
        .traits({Trait::FusesActivation})
        .holds("y", content::divisor);
    folding(registry.add(Opcode::FLOOR_DIV,
                         "Divides x by y element by element, with broadcasting, and rounds down."),
            foldingRule<flooredQuotient>)
        .staysFloat()
        .holds("y", content::divisor);
    folding(registry.add(Opcode::FLOOR_MOD, "The remainder that FLOOR_DIV leaves, which has the sign of y."),
            foldingRule<flooredRemainder>)
        .staysFloat()
        .holds("y", content::divisor);
    folding(
        registry.add(Opcode::MAXIMUM, "The larger of two tensors, element by element, with broadcasting."),
        foldingRule<larger>)
        .options("MaximumMinimumOptions")
        .sharesScale();
    folding(
        registry.add(Opcode::MINIMUM, "The smaller of two tensors, element by element, with broadcasting."),
        foldingRule<smaller>)
        .options("MaximumMinimumOptions")
        .sharesScale();
    binary(registry.add(Opcode::POW, "Raises x to the power y, element by element, with broadcasting."),
           numberTypes)
        .staysFloat()
        .holds("x", content::positive)
        .holds("y", content::exponent);
    binary(
        registry.add(Opcode::SQUARED_DIFFERENCE, "Computes (x - y)² element by element, with broadcasting."),
        numberTypes)
        .staysFloat(uint8Type | int16Type);
    binary(registry.add(Opcode::ATAN2,
                        "The angle, from -π to π, of the point whose ordinate is the first input and whose "
                        "abscissa is the second."),
           floatTypes)
        .staysFloat();
    registry.add(Opcode::ADD_N, "Adds any number of tensors of one shape. It does not broadcast.")
        .input(data("inputs", numberTypes).variadic())
        .traits({Trait::ElementWise})
        .rule(addNRule)
        .cost(addNCost)
        .staysFloat();
}

void defineUnaryArithmetic(Registry& registry) {
    unary(registry.add(Opcode::ABS, "The absolute value of each element."), numberTypes)
        .staysFloat(uint8Type);
    unary(registry.add(Opcode::NEG, "Changes the sign of each element."), numberTypes).staysFloat();
    unary(registry.add(Opcode::SIGN, "Gives -1, 0 or 1 by the sign of each element."), numberTypes)
        .staysFloat();
    unary(registry.add(Opcode::SQUARE, "Multiplies each element by itself."), numberTypes).staysFloat();
    unary(registry.add(Opcode::SQRT, "The square root of each element; NaN for a negative one."), realTypes)
        .staysFloat()
        .holds("input", content::positive);
    unary(registry.add(Opcode::RSQRT, "One over the square root of each element, as normalisations use it."),
          realTypes)
        .staysFloat(uint8Type)
        .holds("input", content::positive);
    unary(registry.add(Opcode::EXP, "Raises e to the power of each element."), realTypes)
        .staysFloat(uint8Type);
    unary(registry.add(Opcode::LOG,
                       "The natural logarithm of each element; minus infinity at zero and NaN below it."),
          realTypes)
        .staysFloat(uint8Type)
        .holds("input", content::positive);
    unary(registry.add(Opcode::SIN, "The sine of each element, taken in radians."), realTypes).staysFloat();
    unary(registry.add(Opcode::COS, "The cosine of each element, taken in radians."), realTypes).staysFloat();
    unary(registry.add(Opcode::FLOOR, "Rounds each element down to a whole number, keeping its type."),
          numberTypes)
        .staysFloat();
    unary(registry.add(Opcode::CEIL, "Rounds each element up to a whole number, keeping its type."),
          numberTypes)
        .staysFloat();
    unary(registry.add(Opcode::ROUND,
                       "Rounds each element to the nearest whole number, and halves to the even one."),
          numberTypes)
        .staysFloat();
    unary(registry.add(Opcode::REAL, "The real part of each complex element."), complexTypes)
        .rule(complexPartRule);
    unary(registry.add(Opcode::IMAG, "The imaginary part of each complex element."), complexTypes)
        .rule(complexPartRule);
    unary(registry.add(Opcode::COMPLEX_ABS, "The magnitude of each complex element."), complexTypes)
        .rule(complexPartRule);
}

} // namespace

void defineArithmetic(Registry& registry) {
    registry.begin(Family::Arithmetic);
    defineBinaryArithmetic(registry);
    defineUnaryArithmetic(registry);
    registry
        .add(Opcode::CUMSUM,
             "Running sums along one axis. With exclusive each sum leaves out its own element, and "
             "with reverse they run from the end.")
        .inputs({data("input", numberTypes).minRank(1), structure("axis").holds(content::lastAxis)})
        .rule(cumsumRule)
        .cost(costPerInput)
        .staysFloat()
        .resizes(resize::linkSameShape);
    registry
        .add(Opcode::RFFT2D,
             "The Fourier transform of real data over its last two dimensions, which are first cut "
             "or padded to fft_length. Only the half of the last dimension that is not redundant is "
             "kept.")
        .inputs({data("input", floatTypes).minRank(2), structure("fft_length").rank(1)})
        .rule(rfft2dRule);
}

} // namespace circlet::ops
