// Element-wise operators that broadcast their inputs against each other.
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"

#include <algorithm>

namespace circlet::run {
namespace {

template <class Function>
void combine(const Value& left, const Value& right, Value& output, Function function) {
    if (left.type() != right.type()) {
        fail("the operands must both be quantised, or neither");
    }
    visitNumbers(left, [&]<class T>(T) { combineElements<T>(left, right, output, function); });
}

template <class Function>
void addArithmetic(Registry& registry, Opcode opcode, Function /*function*/) {
    registry.add(opcode, Operands::Numbers, [](const KernelCall& call) {
        combine(call.input(0), call.input(1), call.output(), Function());
        activate(call.activation(), call.output());
    });
}

template <class Test>
void addComparison(Registry& registry, Opcode opcode, Test /*test*/) {
    addArithmetic(registry, opcode, []<class T>(T a, T b) -> std::int64_t { return Test()(a, b) ? 1 : 0; });
}

constexpr auto quotient = []<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        if (b == 0) {
            fail("an integer is divided by zero");
        }
        if (std::is_signed_v<T> && b == static_cast<T>(-1)) {
            return minus(T{0}, a);
        }
    }
    return a / b;
};

template <class T>
T truncatedRemainder(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return minus(a, times(quotient(a, b), b));
    } else {
        return std::fmod(a, b);
    }
}

/// Whether truncating the quotient rounded it up.
template <class T>
bool opposesDivisor(T rest, T divisor) {
    return rest != 0 && (rest > 0) != (divisor > 0);
}

constexpr auto flooredQuotient = []<class T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return quotient(a, b) - (opposesDivisor(truncatedRemainder(a, b), b) ? 1 : 0);
    } else {
        return std::floor(a / b);
    }
};

constexpr auto flooredRemainder = []<class T>(T a, T b) {
    const T rest = truncatedRemainder(a, b);
    return opposesDivisor(rest, b) ? rest + b : rest;
};

constexpr auto power = []<class T>(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
        if (std::cmp_less(exponent, 0)) {
            fail("an integer is raised to the negative power {}", exponent);
        }
        T result = 1;
        for (; exponent != 0; exponent /= 2, base = times(base, base)) {
            result = exponent % 2 == 1 ? times(result, base) : result;
        }
        return result;
    } else {
        return std::pow(base, exponent);
    }
};

/// By one bit less than the type has, at most.
void shiftRight(const KernelCall& call) {
    const std::size_t most = 8 * std::max<std::size_t>(elementSize(call.asStored().output().type()), 1) - 1;
    combine(call.input(0), call.input(1), call.output(), [=]<class T>(T a, T b) -> T {
        if constexpr (std::is_integral_v<T>) {
            return a >> std::clamp<T>(b, 0, static_cast<T>(most));
        } else {
            fail("floats cannot be shifted");
        }
    });
}

constexpr auto exclusiveOr = []<class T>(T a, T b) -> T {
    if constexpr (std::is_integral_v<T>) {
        return a ^ b;
    } else {
        fail("floats have no exclusive or");
    }
};

void addAll(const KernelCall& call) {
    Value& sum = call.output();
    copyElements(call.input(), 0, sum, 0, sum.size());
    for (std::size_t slot = 1; slot < call.inputs.size(); ++slot) {
        combine(sum, call.input(slot), sum, plus);
    }
}

void selectBy(const KernelCall& call, const Shape& conditionShape) {
    const Value& output = call.output();
    const Shape& shape = output.shape();
    const std::array sources{&call.input(1), &call.input(2)};
    if (sources[0]->type() != output.type() || sources[1]->type() != output.type()) {
        failOnType(output);
    }
    const auto* condition = call.input(0).data<std::uint8_t>();
    const auto size = static_cast<std::int64_t>(elementSize(output.type()));
    std::uint8_t* out = output.bytes();
    for (Walk walk(shape,
                   {broadcastStrides(sources[0]->shape(), shape),
                    broadcastStrides(sources[1]->shape(), shape), broadcastStrides(conditionShape, shape)});
         !walk.done(); walk.next()) {
        for (std::int64_t i = 0; i < walk.length(); ++i) {
            const std::size_t side = condition[walk.offset(2) + i * walk.step(2)] != 0 ? 0 : 1;
            const std::int64_t element = walk.offset(side) + i * walk.step(side);
            out = std::copy_n(sources[side]->bytes() + element * size, size, out);
        }
    }
}

/// A vector as the condition of SELECT picks whole rows.
void selectRows(const KernelCall& call) {
    Shape conditionShape = call.input().shape();
    if (conditionShape.size() == 1 && call.output().rank() > 1) {
        conditionShape.resize(call.output().shape().size(), 1);
    }
    selectBy(call, conditionShape);
}

} // namespace

void addBinaryKernels(Registry& registry) {
    addArithmetic(registry, Opcode::ADD, plus);
    addArithmetic(registry, Opcode::SUB, minus);
    addArithmetic(registry, Opcode::MUL, times);
    addArithmetic(registry, Opcode::DIV, quotient);
    addArithmetic(registry, Opcode::FLOOR_DIV, flooredQuotient);
    addArithmetic(registry, Opcode::FLOOR_MOD, flooredRemainder);
    addArithmetic(registry, Opcode::POW, power);
    addArithmetic(registry, Opcode::MAXIMUM, larger);
    addArithmetic(registry, Opcode::MINIMUM, smaller);
    addArithmetic(registry, Opcode::LOGICAL_OR, larger);
    addArithmetic(registry, Opcode::LOGICAL_AND, smaller);
    registry.add(Opcode::RIGHT_SHIFT, Operands::Numbers, shiftRight);
    addArithmetic(registry, Opcode::BITWISE_XOR, exclusiveOr);
    addArithmetic(registry, Opcode::SQUARED_DIFFERENCE,
                  []<class T>(T a, T b) { return times(minus(a, b), minus(a, b)); });
    addArithmetic(registry, Opcode::PRELU, []<class T>(T x, T alpha) { return x > 0 ? x : times(x, alpha); });
    addArithmetic(registry, Opcode::ATAN2,
                  []<class T>(T y, T x) { return static_cast<T>(std::atan2(y, x)); });
    addComparison(registry, Opcode::EQUAL, std::equal_to());
    addComparison(registry, Opcode::NOT_EQUAL, std::not_equal_to());
    addComparison(registry, Opcode::LESS, std::less());
    addComparison(registry, Opcode::LESS_EQUAL, std::less_equal());
    addComparison(registry, Opcode::GREATER, std::greater());
    addComparison(registry, Opcode::GREATER_EQUAL, std::greater_equal());
    registry.add(Opcode::ADD_N, Operands::Numbers, addAll);
    registry.add(Opcode::SELECT, Operands::Elements, selectRows);
    registry.add(Opcode::SELECT_V2, Operands::Elements,
                 [](const KernelCall& call) { selectBy(call, call.input().shape()); });
}

} // namespace circlet::run
