// Element-wise operators of one input, and conversions.
#include "core/run/engine/convert.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"

#include <algorithm>
#include <numbers>

namespace circlet::run {
namespace {

template <class Function>
void mapReals(const KernelCall& call, Function function) {
    requireSize(call.output(), call.input().size(), "the output");
    visitFloats(call.input(), [&]<class T>(T) {
        std::ranges::transform(call.input().values<T>(), call.output().data<T>(),
                               [&](T x) { return static_cast<T>(function(x)); });
    });
}

using RealFunction = double (*)(double);
using IntegerFunction = std::int64_t (*)(std::int64_t);

/// Without `integer`, the operator does not take integers.
void addReal(Registry& registry, Opcode opcode, RealFunction real, IntegerFunction integer = nullptr) {
    registry.add(opcode, Operands::Numbers, [=](const KernelCall& call) {
        if (integer != nullptr && call.input().type() == TensorType::INT64) {
            requireSize(call.output(), call.input().size(), "the output");
            std::ranges::transform(call.input().values<std::int64_t>(), call.output().data<std::int64_t>(),
                                   integer);
        } else {
            mapReals(call, real);
        }
    });
}

/// Registers a generic function without captures, which serves the integers too.
template <class Function>
void addNumeric(Registry& registry, Opcode opcode, Function function) {
    addReal(registry, opcode, function, function);
}

void leakyRelu(const KernelCall& call) {
    const double alpha = call.options.real("alpha");
    mapReals(call, [=](double x) { return x < 0 ? alpha * x : x; });
}

double exactGelu(double x) {
    return x / 2 * std::erfc(-x / std::numbers::sqrt2);
}

double approximateGelu(double x) {
    return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
}

void gelu(const KernelCall& call) {
    mapReals(call, call.options.flag("approximate") ? approximateGelu : exactGelu);
}

/// The range is first nudged so that 0 falls on a step.
void fakeQuant(const KernelCall& call) {
    const float first = call.options.flag("narrow_range") ? 1 : 0;
    const float last = std::exp2(static_cast<float>(call.options.integer("num_bits"))) - 1;
    const float scale = (call.options.real("max") - call.options.real("min")) / (last - first);
    const float zero = std::round(larger(first, smaller(last, first - call.options.real("min") / scale)));
    const float lowest = (first - zero) * scale;
    const float highest = (last - zero) * scale;
    mapReals(call, [=](double x) {
        const float shifted = larger(lowest, smaller(highest, static_cast<float>(x))) - lowest;
        return std::round(shifted * (1 / scale)) * scale + lowest;
    });
}

void bucketize(const KernelCall& call) {
    const auto& boundaries = call.options.reals("boundaries");
    std::vector<std::int64_t> buckets;
    for (const double x : call.input().sharedArray().toDoubles()) {
        buckets.push_back(std::ranges::count_if(boundaries, [=](float boundary) { return boundary <= x; }));
    }
    storeIntegers(buckets, call.output());
}

void convertInput(const KernelCall& call) {
    convertValues(call.input(), call.output(), call.budget());
}

void castInput(const KernelCall& call) {
    if (isComplex(call.input().type()) && !isComplex(call.output().type())) {
        // By way of the real part, so that it is cut to an integer as a float is, and not rounded.
        castValues(convertedTo(TensorType::FLOAT64, call.input(), call.budget()), call.output());
    } else {
        castValues(call.input(), call.output());
    }
}

} // namespace

void addUnaryKernels(Registry& registry) {
    addNumeric(registry, Opcode::RELU, []<class T>(T x) { return std::max<T>(x, 0); });
    addNumeric(registry, Opcode::RELU6, []<class T>(T x) { return std::clamp<T>(x, 0, 6); });
    addNumeric(registry, Opcode::RELU_N1_TO_1, []<class T>(T x) { return std::clamp<T>(x, -1, 1); });
    addNumeric(registry, Opcode::RELU_0_TO_1, []<class T>(T x) { return std::clamp<T>(x, 0, 1); });
    addReal(registry, Opcode::LOGISTIC, [](double x) { return logistic(x); });
    addReal(registry, Opcode::TANH, [](double x) { return std::tanh(x); });
    addReal(registry, Opcode::ELU, [](double x) { return x < 0 ? std::expm1(x) : x; });
    addReal(registry, Opcode::HARD_SWISH, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; });
    registry.add(Opcode::LEAKY_RELU, Operands::Numbers, leakyRelu);
    registry.add(Opcode::GELU, Operands::Numbers, gelu);

    addNumeric(registry, Opcode::ABS, []<class T>(T x) { return x <= 0 ? minus(T{0}, x) : x; });
    addNumeric(registry, Opcode::NEG, []<class T>(T x) { return times(T{-1}, x); });
    addNumeric(registry, Opcode::SQUARE, []<class T>(T x) { return times(x, x); });
    addNumeric(registry, Opcode::SIGN, []<class T>(T x) { return x > 0 ? T{1} : (x < 0 ? T{-1} : x); });
    addNumeric(registry, Opcode::LOGICAL_NOT, []<class T>(T x) { return x == 0 ? T{1} : T{0}; });
    addReal(registry, Opcode::FLOOR, [](double x) { return std::floor(x); });
    addReal(registry, Opcode::CEIL, [](double x) { return std::ceil(x); });
    addReal(registry, Opcode::ROUND, [](double x) { return std::nearbyint(x); });
    addReal(registry, Opcode::SQRT, [](double x) { return std::sqrt(x); });
    addReal(registry, Opcode::RSQRT, [](double x) { return 1 / std::sqrt(x); });
    addReal(registry, Opcode::EXP, [](double x) { return std::exp(x); });
    addReal(registry, Opcode::LOG, [](double x) { return std::log(x); });
    addReal(registry, Opcode::SIN, [](double x) { return std::sin(x); });
    addReal(registry, Opcode::COS, [](double x) { return std::cos(x); });
    registry.add(Opcode::FAKE_QUANT, Operands::Numbers, fakeQuant);
    registry.add(Opcode::BUCKETIZE, Operands::Stored, bucketize);
    registry.add(Opcode::QUANTIZE, Operands::Stored, convertInput);
    registry.add(Opcode::DEQUANTIZE, Operands::Stored, convertInput);
    registry.add(Opcode::CAST, Operands::Stored, castInput);
    // A sparse constant is made dense when it is read.
    registry.add(Opcode::DENSIFY, Operands::Stored, castInput);
}

} // namespace circlet::run
