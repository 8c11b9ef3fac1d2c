// TFLite's limits on what computes element by element, or folds along axes.
#include "core/targets/builtin/tflite/kernels.h"

#include <array>
#include <cmath>

namespace circlet::targets::lite {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// TFLite allows a thousandth in the logarithm.
constexpr double powerOfTwoTolerance = 0.0007;

bool isQuantized(const Candidate& candidate) {
    return candidate.tensor(0) != nullptr && candidate.tensor(0)->isQuantized();
}

bool hasQuantizedOutput(const Candidate& candidate) {
    return candidate.tensor(output) != nullptr && candidate.tensor(output)->isQuantized();
}

bool isQuantizedInt16(const Candidate& candidate) {
    return isQuantized(candidate) && candidate.tensor(0)->type == INT16;
}

/// The kernel's multiplier, the inputs' scale over the output's times `headroom`, has to stay below 1.
Limit outputScaleAbove(double headroom) {
    return [=](Candidate& candidate) {
        const double least = std::max(candidate.grid(0).scale, candidate.grid(1).scale) / headroom;
        const float scale = candidate.grid(output).scale;
        if (scale > 0 && scale <= least) {
            candidate
                .refuse(Code::TARGET_QUANTIZATION, output, fmt::format("quantised with the scale {}", scale),
                        fmt::format("more than {:.4g}, the input's divided by {}", least, headroom))
                .notes = {"the range of the output is far too small for the input's; calibrate it again"};
        }
    };
}

void addActivations(TargetRecord& target) {
    kernels(target, 0, reals, {RELU, RELU6, LEAKY_RELU, TANH, LOGISTIC, SOFTMAX});
    kernels(target, 0, floatOrBytes,
            {RELU_N1_TO_1, RELU_0_TO_1, HARD_SWISH, PRELU, GELU, LOG_SOFTMAX, L2_NORMALIZATION});
    kernels(target, 0, {FLOAT32, INT8}, {ELU});
    target.takes({RELU, RELU6, LEAKY_RELU}, {centredInt16(0), centredInt16(output)});
    target.takes({TANH, LOGISTIC, SOFTMAX}, {centredInt16(0)});
    target.takes(
        {RELU, RELU6, RELU_N1_TO_1, RELU_0_TO_1, LEAKY_RELU, PRELU, HARD_SWISH, GELU, ELU, EXP, TANH},
        {forTypes(0, bytes, {readsOneScale(0), readsOneScale(output)})});
    target.takes({LOGISTIC, SOFTMAX, LOG_SOFTMAX}, {forTypes(0, bytes, {readsOneScale(0)})});
    target.takes({HARD_SWISH}, {forTypes(0, bytes, {outputScaleAbove(128)})});
    target.takes({PRELU}, {forTypes(0, bytes, {broadcastsUpTo(4)}),
                           shapeFits(
                               0,
                               [](const Candidate& candidate, const Shape& shape) {
                                   const Tensor* result = candidate.tensor(output);
                                   return result == nullptr || result->shape.size() < shape.size() ||
                                          result->shape == shape;
                               },
                               "the shape of the output: it broadcasts alpha alone")});

    const auto fixed = [](TensorType type, float scale, std::int64_t zeroPoint, double tolerance = 0) {
        return forTypes(0, type,
                        {forTypes(output, type, {quantizedWith(output, scale, zeroPoint, tolerance)})});
    };
    // Its table is built from any zero point.
    const auto hasOtherScale = [](const Candidate& candidate) {
        return candidate.grid(output).scale != 1.0F / 256;
    };
    target.takes({LOGISTIC},
                 {where(hasOtherScale, {fixed(INT8, 1.0F / 256, -128), fixed(UINT8, 1.0F / 256, 0)}),
                  fixed(INT16, 1.0F / 32768, 0)});
    target.takes({TANH}, {fixed(INT16, 1.0F / 32768, 0, powerOfTwoTolerance)});
    target.takes({SOFTMAX}, {fixed(INT8, 1.0F / 256, -128, 0.001), fixed(INT16, 1.0F / 32768, 0, 0.001)});
    target.takes({LOG_SOFTMAX}, {fixed(INT8, 1.0F / 16, 127), fixed(UINT8, 1.0F / 16, 255)});
    target.takes({L2_NORMALIZATION}, {fixed(INT8, 1.0F / 128, 0), fixed(UINT8, 1.0F / 128, 128),
                                      rankIn(0, 0, 4), fusesUpTo(Activation::NONE)});
}

void checkBoundaries(Candidate& candidate) {
    if (candidate.options.value("boundaries").absent()) {
        candidate.refuseOption("boundaries", "a list").notes = {"set the boundaries of the buckets"};
    }
}

void addFunctions(TargetRecord& target) {
    kernels(target, 0, FLOAT32, {SIN, COS, SQRT, SQUARE, FLOOR, CEIL, ROUND, LOCAL_RESPONSE_NORMALIZATION});
    kernels(target, 0, {FLOAT32, INT8, INT16}, {EXP, LOG, RSQRT});
    kernels(target, 0, {FLOAT32, INT8, INT16, INT32}, {ABS});
    kernels(target, 0, {FLOAT32, INT32, INT64}, {NEG, ZEROS_LIKE});
    kernels(target, 0, {FLOAT32, FLOAT64, INT32}, {SIGN});
    target.takes({BUCKETIZE}, {typeIn(0, {FLOAT32, FLOAT64, INT32, INT64}), checkBoundaries});
    target.takes({ABS, EXP, LOG, RSQRT}, {centredInt16(0), centredInt16(output)});
    target.takes({ABS, LOG, RSQRT},
                 {forTypes(0, INT8, {scaled(0), scaled(output)}), where(isQuantizedInt16, {scaled(output)})});
}

bool isPowerOfTwo(float scale) {
    return scale > 0 && std::abs(std::log2(scale) - std::round(std::log2(scale))) < 1e-3F;
}

/// If all three scales are powers of two, the option picks a kernel that shifts one input and nothing else.
void checkShifts(Candidate& candidate) {
    const std::array scales{candidate.grid(0).scale, candidate.grid(1).scale, candidate.grid(output).scale};
    if (candidate.op.options && candidate.options.integer("pot_scale_int16") != 0 &&
        std::ranges::all_of(scales, isPowerOfTwo) &&
        std::lround(std::log2(std::max(scales[0], scales[1]) / scales[2])) != 0) {
        candidate
            .refuseOption("pot_scale_int16", "false, unless the output has the larger scale of the inputs")
            .remedy.value = FieldValue(0);
    }
}

bool hasShapeOfFirst(const Candidate& candidate, const Shape& shape) {
    return candidate.tensor(0) == nullptr || candidate.tensor(0)->shape == shape;
}

void addBinaryOperators(TargetRecord& target) {
    kernels(target, 0, numbers, {ADD, SUB, MAXIMUM, MINIMUM});
    kernels(target, 0, numbers | TypeSet{UINT32, COMPLEX64}, {MUL});
    kernels(target, 0, {FLOAT32, INT32, UINT8}, {DIV});
    kernels(target, 0, {FLOAT32, INT32, INT16, INT8}, {FLOOR_DIV});
    kernels(target, 0, {FLOAT32, INT64, INT32, INT16, INT8}, {FLOOR_MOD});
    kernels(target, 0, {FLOAT32, INT32}, {POW, ADD_N});
    kernels(target, 0, {FLOAT32, INT32, INT8}, {SQUARED_DIFFERENCE});
    kernels(target, 0, {FLOAT32, FLOAT64}, {ATAN2});
    kernels(target, 0, quantizable | TypeSet{INT32, UINT16, UINT32}, {BITWISE_XOR, RIGHT_SHIFT});
    target.takes(
        {FLOOR_DIV, FLOOR_MOD, POW, SQUARED_DIFFERENCE, BITWISE_XOR, RIGHT_SHIFT, LOGICAL_AND, LOGICAL_OR},
        {broadcastsUpTo(4)});
    target.takes({DIV}, {broadcastsUpTo(5)});
    target.takes({MAXIMUM, MINIMUM},
                 {forTypes(0, wideIntegers | TypeSet{FLOAT32, UINT8, INT16}, {broadcastsUpTo(5)})});
    target.takes({POW}, {forTypes(1, INT32,
                                  {advised("compute it in FLOAT32",
                                           {valuesFit(1, isNotNegative, "exponents of 0 or more")})})});
    target.takes({MUL}, {forTypes(0, {UINT32, INT64, INT32, INT16, COMPLEX64}, {broadcastsUpTo(6)})});
    target.takes({ADD_N}, {advised("with one input it does nothing, so bypass it", {present(1)})});
    target.takes({ATAN2}, {advised("give both one shape with BROADCAST_TO",
                                   {shapeFits(1, hasShapeOfFirst, "the shape of the other input")})});

    const Limit rescales = all({oneScale(eachInput), oneScale(output)});
    const Limit addsInt16 =
        all({rescales, symmetric(eachInput), symmetric(output), outputScaleAbove(1 << 14), checkShifts});
    target.takes({ADD, SUB}, {forTypes(0, bytes, {rescales, outputScaleAbove(1 << 19)}), ignoresCurves()});
    target.takes({ADD}, {where(isQuantizedInt16, {addsInt16})});
    target.takes({SUB}, {forTypes(0, INT16, {addsInt16})});
    target.takes({SQUARED_DIFFERENCE}, {forTypes(0, INT8, {rescales})});

    target.takes({MUL, DIV},
                 {forTypes(0, bytes, {readsOneScale(eachInput)}), ignoresCurves(), clampNeedsScale(bytes)});
    target.takes({MUL}, {where(hasQuantizedOutput, {centredInt16(eachInput), centredInt16(output)}),
                         forTypes(0, COMPLEX64, {fusesUpTo(Activation::NONE)})});
    target.takes({DIV}, {where(isQuantized,
                               {forTypes(0, UINT8,
                                         {advised("run it in float",
                                                  {caveat("its UINT8 kernel can be many steps off")})})})});
}

void addComparisons(TargetRecord& target) {
    constexpr TypeSet ordered = floatOrBytes | wideIntegers;
    kernels(target, 0, ordered, {GREATER, LESS_EQUAL});
    kernels(target, 0, numbers, {GREATER_EQUAL, LESS});
    kernels(target, 0, numbers | TypeSet{BOOL, STRING}, {EQUAL});
    kernels(target, 0, ordered | TypeSet{BOOL, STRING}, {NOT_EQUAL});
    target.takes({EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL},
                 {broadcastsUpTo(4), forTypes(0, bytes, {oneScale(eachInput)})});
    const Limit oneGrid = tolerated("compares the stored numbers", {quantizedAs(1, 0)});
    target.takes({EQUAL, LESS, GREATER_EQUAL}, {forTypes(0, INT16, {oneGrid})});
    target.takes({MAXIMUM, MINIMUM}, {forTypes(0, quantizable, {oneGrid})});
    kernels(target, 1, numbers | TypeSet{BOOL, UINT32}, {SELECT, SELECT_V2});
    target.takes({SELECT_V2}, {broadcastsUpTo(5)});
    kernels(target, 0, ordered | TypeSet{BOOL, UINT32}, {WHERE});
    target.takes({WHERE}, {rankIn(0, 1, anyRank)});
}

void addReductions(TargetRecord& target) {
    kernels(target, 0, numbers, {MEAN, SUM, TOPK_V2});
    kernels(target, 0, numbers, {REDUCE_MAX, REDUCE_MIN, REDUCE_PROD});
    kernels(target, 1, INT32,
            {MEAN, SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD, REDUCE_ANY, REDUCE_ALL, CUMSUM});
    target.takes({MEAN, SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PROD}, {centredInt16(0), centredInt16(output)});
    target.takes({REDUCE_MAX, REDUCE_MIN}, {forTypes(0, quantizable, {quantizedAs(output, 0)})});
    target.takes({SUM}, {forTypes(0, INT16, {quantizedAs(output, 0)})});
    target.takes({MEAN, SUM}, {forTypes(0, bytes, {readsOneScale(0)})});
    target.takes({REDUCE_PROD}, {where(isQuantized, {typeIn(0, {FLOAT32, INT8, INT16})})});
    kernels(target, 0, floatOrBytes | TypeSet{INT32, BOOL}, {ARG_MAX, ARG_MIN});
    kernels(target, 0, {FLOAT32, INT32, INT64}, {CUMSUM});
    kernels(target, 1, {INT32, INT16}, {TOPK_V2});
    kernels(target, {1, true}, {INT32, INT16}, {TOPK_V2});
    const auto segments = {SEGMENT_SUM, UNSORTED_SEGMENT_SUM, UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENT_MAX,
                           UNSORTED_SEGMENT_MIN};
    target.takes(segments, {typeIn(0, {FLOAT32, INT32}), typeIn(1, INT32), typeIn(2, INT32)});
}

void addConversions(TargetRecord& target) {
    constexpr TypeSet castable =
        numbers | TypeSet{UINT16, UINT32, FLOAT16, BFLOAT16, FLOAT64, BOOL, COMPLEX64};
    target.takes({CAST}, {typesAre({0, output}, {{castable, castable}, {INT4, FLOAT32}})});
    target.takes(
        {QUANTIZE},
        {typesAre(
             {0, output},
             {{FLOAT32, quantizable}, {bytes, bytes}, {INT16, {INT8, INT16, INT32}}, {INT32, {INT8, INT16}}}),
         scaled(output), forTypes(0, INT16, {forTypes(output, INT16, {symmetric(0), symmetric(output)})})});
    target.takes({DEQUANTIZE}, {typeIn(0, quantizable | TypeSet{INT4, FLOAT16}), centredInt16(0)});
    target.takes({FAKE_QUANT}, {advised("export it without narrow_range, or as QUANTIZE and DEQUANTIZE",
                                        {optionIs("narrow_range", 0)})});
    target.takes({FAKE_QUANT}, {tolerated("reads the bytes as FLOAT32", {typeIn(0, FLOAT32)})});
    kernels(target, 0, {FLOAT32, FLOAT16, INT8}, {DENSIFY});
    target.takes({RANDOM_UNIFORM, RANDOM_STANDARD_NORMAL}, {typeIn(0, INT32), typeIn(output, FLOAT32)});
}

} // namespace

void addArithmeticLimits(TargetRecord& target) {
    for (const auto add :
         {addActivations, addFunctions, addBinaryOperators, addComparisons, addReductions, addConversions}) {
        add(target);
    }
}

} // namespace circlet::targets::lite
