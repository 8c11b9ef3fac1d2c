// ONE's runtime for microcontrollers, from its portable kernels at the modelled commit.
#include "core/targets/kernel_limits.h"

namespace circlet::targets {
namespace {

using enum TensorType;
using enum BuiltinOperator;

void addKernelTypes(TargetRecord& target) {
    kernels(target, 0, FLOAT32, {ABS, CEIL, COS, EXP, FLOOR, LOG, NEG, ROUND, SIN, SQRT, SQUARE, ELU});
    kernels(target, 0, FLOAT32, {ADD_N, FLOOR_DIV, FLOOR_MOD, MAXIMUM, MINIMUM, ARG_MAX, ARG_MIN, GRU});
    kernels(target, 0, FLOAT32, {L2_NORMALIZATION, L2_POOL_2D, LOG_SOFTMAX, GATHER_ND, SPLIT_V});
    kernels(target, 0, FLOAT32, {BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND});
    kernels(target, 1, FLOAT32, {SELECT_V2});
    kernels(target, 0, floatOrInt8, {RELU, RELU6, LEAKY_RELU, LOGISTIC, TANH, SOFTMAX, RSQRT, MEAN, SUM});
    kernels(target, 0, floatOrInt8, {AVERAGE_POOL_2D, MAX_POOL_2D, SQUARED_DIFFERENCE, ZEROS_LIKE});
    kernels(target, 0, floatOrInt8, {PAD, SPACE_TO_DEPTH, TRANSPOSE, UNPACK});
    kernels(target, 1, floatOrInt8, {SPLIT});
    kernels(target, 0, floatOrInt8 | INT32, {GATHER, STRIDED_SLICE});
    kernels(target, 0, floatOrInt8 | wideIntegers,
            {ADD, SUB, MUL, CONCATENATION, PACK, REDUCE_MAX, REDUCE_PROD});
    kernels(target, 0, wideIntegers | FLOAT32,
            {DIV, EQUAL, NOT_EQUAL, LESS_EQUAL, GREATER, GREATER_EQUAL, SLICE});
    kernels(target, 0, floatOrBytes | wideIntegers, {LESS});
    kernels(target, 1, {FLOAT32, INT32}, {FILL});
    kernels(target, 0, INT8, {DEQUANTIZE});
    target.takes({QUANTIZE}, {typesAre({0, output}, {{FLOAT32, INT8}})});
    target.takes({CAST},
                 {advised("it casts only from FLOAT32, to INT8, INT16 or INT32; do the rest in the program",
                          {typesAre({0, output}, {{FLOAT32, {INT8, INT16, INT32}}})})});

    kernels(target, output, INT32, {ARG_MAX, ARG_MIN, SHAPE});
    kernels(target, 0, INT32, {SPLIT});
    kernels(target, 1, INT32,
            {ARG_MAX, ARG_MIN, GATHER, GATHER_ND, MEAN, SUM, REDUCE_MAX, REDUCE_PROD, PAD, TRANSPOSE});
    target.takes({BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND, SLICE, SPLIT_V, STRIDED_SLICE},
                 {typeIn(1, INT32), typeIn(2, INT32)});
    kernels(target, 3, INT32, {STRIDED_SLICE});
}

void checkFilterScales(Candidate& candidate) {
    const Tensor* filter = candidate.tensor(1);
    if (!filter->isQuantized() || filter->quantization->scale.size() < 2) {
        candidate
            .refuse(Code::TARGET_QUANTIZATION, 1,
                    filter->isQuantized() ? "INT8 with one scale" : "INT8 with no scale",
                    "one for each channel, and two at least")
            .notes = {"quantise the weights by channel; a layer with one channel has to run in float"};
    }
}

void addLayers(TargetRecord& target) {
    target.takes({CONV_2D, DEPTHWISE_CONV_2D}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}, {INT8, INT8}}),
                                                forTypes(0, INT8, {forTypes(1, INT8, {checkFilterScales})})});
    target.takes({CONV_2D}, {forTypes(0, FLOAT32, {ungrouped()})});
    target.takes({TRANSPOSE_CONV}, {typesAre({2, 1}, {{FLOAT32, FLOAT32}})});
    target.takes(
        {FULLY_CONNECTED},
        {typesAre({0, 1, 2}, {{FLOAT32, floatOrInt8, FLOAT32}, {INT8, INT8, INT32}, {INT16, INT16, INT32}}),
         forTypes(0, {INT8, INT16}, {oneScale(0), oneScale(1), oneScale(output)})});
    target.takes({BATCH_MATMUL}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}}), rankIn(eachInput, 2, 5)});
    target.takes({SVDF}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}, {INT8, INT8}})});
    target.takes({ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D, CONV_2D, FULLY_CONNECTED},
                 {fusesClamps()});
    target.takes({DEPTHWISE_CONV_2D}, {fusesUpTo(Activation::RELU6)});
    target.takes({CONCATENATION},
                 {fusesUpTo(Activation::NONE), forTypes(0, INT8, {quantizedAs(eachInput, output)})});
    target.takes({GATHER}, {forTypes(0, INT8, {quantizedAs(output, 0)})});
    target.takes({ADD, SUB, MUL, SQUARED_DIFFERENCE, AVERAGE_POOL_2D, MAX_POOL_2D, RELU, RELU6, LEAKY_RELU,
                  LOGISTIC, TANH, SOFTMAX, RSQRT},
                 {forTypes(0, INT8, {oneScale(eachInput), oneScale(output)})});
    target.takes({DEQUANTIZE}, {forTypes(0, INT8, {oneScale(0)})});
}

void addShapes(TargetRecord& target) {
    target.takes({EXPAND_DIMS, LOGICAL_NOT, WHILE});
    target.takes({RESHAPE}, {present(1), constant(1)});
    target.takes({LOGICAL_AND, LOGICAL_OR, SELECT_V2}, {equalShapes()});
    target.takes(
        {EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, FLOOR_DIV, FLOOR_MOD, MAXIMUM, MINIMUM},
        {broadcastsUpTo(4)});
    target.takes({BATCH_TO_SPACE_ND, SPACE_TO_BATCH_ND}, {rankIn(0, 3, 4)});
    target.takes({PAD, SLICE, STRIDED_SLICE, TRANSPOSE}, {rankIn(0, 0, 5)});
    target.takes({STRIDED_SLICE}, {ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")});
    // Every kernel keeps its operands and their shapes in arrays of these sizes.
    target.limitEach({atMostInputs(6), atMostOutputs(5), ranksUpTo(6)});
}

} // namespace

TargetRecord onertMicro() {
    TargetRecord target{.name = "onert-micro",
                        .description = "ONE's runtime for microcontrollers",
                        .types = numbers | TypeSet{FLOAT16, BOOL, COMPLEX64}};
    for (const auto add : {addKernelTypes, addLayers, addShapes}) {
        add(target);
    }
    return target;
}

} // namespace circlet::targets
