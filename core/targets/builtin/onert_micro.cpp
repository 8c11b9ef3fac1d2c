// ONE's runtime for microcontrollers, from its list of kernels at the modelled commit.
#include "core/targets/record.h"

namespace circlet::targets {

TargetRecord onertMicro() {
    using enum BuiltinOperator;
    TargetRecord target{.name = "onert-micro", .description = "ONE's runtime for microcontrollers"};
    target.takes({CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV, FULLY_CONNECTED, BATCH_MATMUL});
    target.takes({AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D, RELU, RELU6, LEAKY_RELU, ELU, LOGISTIC, TANH});
    target.takes({SOFTMAX, LOG_SOFTMAX, ADD, SUB, MUL, DIV, FLOOR_DIV, FLOOR_MOD, MAXIMUM, MINIMUM});
    target.takes({SQUARED_DIFFERENCE, ADD_N, ABS, NEG, SQUARE, SQRT, RSQRT, EXP, LOG, SIN, COS, FLOOR, CEIL});
    target.takes({ROUND, EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL, LOGICAL_AND});
    target.takes({LOGICAL_OR, LOGICAL_NOT, SELECT_V2, L2_NORMALIZATION, MEAN, SUM, REDUCE_PROD, REDUCE_MAX});
    target.takes({ARG_MAX, ARG_MIN, RESHAPE, EXPAND_DIMS, SHAPE, CONCATENATION, PACK, SPLIT, SPLIT_V});
    target.takes({UNPACK, TRANSPOSE, PAD, SPACE_TO_BATCH_ND, BATCH_TO_SPACE_ND, SPACE_TO_DEPTH, SLICE});
    target.takes({STRIDED_SLICE, GATHER, GATHER_ND, QUANTIZE, DEQUANTIZE, CAST, SVDF, GRU, WHILE, FILL});
    target.takes({ZEROS_LIKE});
    return target;
}

} // namespace circlet::targets
