// ONE's reference interpreter, from its kernels at the modelled commit.
#include "core/targets/record.h"

namespace circlet::targets {

TargetRecord luci();

namespace {

using enum TensorType;
using enum BuiltinOperator;

/// The types that each kernel has a case for, at the input that it goes by.
void addKernelTypes(TargetRecord& target) {
    const auto kernels = [&](int slot, TypeSet types, std::initializer_list<Opcode> opcodes) {
        target.takes(opcodes, {typeIn(slot, types)});
    };
    kernels(0, FLOAT32, {ABS, COS, EXP, FLOOR, FLOOR_DIV, LOG, NEG, ROUND, RSQRT, SIN, SQRT, SQUARE});
    kernels(0, FLOAT32, {BATCH_MATMUL, ELU, GELU, HARD_SWISH, L2_POOL_2D, REDUCE_PROD, ROPE, SUM, TILE});
    kernels(0, FLOAT32, {INSTANCE_NORM, LOCAL_RESPONSE_NORMALIZATION, RMS_NORM});
    kernels(0, FLOAT32, {GRU, SQUARED_DIFFERENCE, UNIDIRECTIONAL_SEQUENCE_LSTM});
    kernels(0, {FLOAT32, UINT8}, {LEAKY_RELU, LOGISTIC, LOG_SOFTMAX, RELU6, RELU_0_TO_1, TANH});
    kernels(0, {FLOAT32, UINT8}, {BATCH_TO_SPACE_ND, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND, SPACE_TO_DEPTH});
    kernels(0, {FLOAT32, UINT8}, {ARG_MAX, L2_NORMALIZATION, MAXIMUM, MINIMUM, MIRROR_PAD, PADV2});
    kernels(0, {FLOAT32, UINT8}, {RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, REVERSE_V2, UNPACK});
    kernels(0, {FLOAT32, INT32, INT64, UINT8}, {DIV, EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, SUB});
    kernels(0, {FLOAT32, INT16, UINT8}, {MAX_POOL_2D, MEAN, PRELU, RELU, SPLIT_V});
    kernels(0, {FLOAT32, INT16, INT8, UINT8}, {AVERAGE_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D, QUANTIZE});
    kernels(0, {FLOAT32, INT8, UINT8}, {PAD, SLICE, SOFTMAX});
    kernels(0, {BOOL, FLOAT32}, {BROADCAST_TO, REDUCE_MAX});
    kernels(0, {FLOAT32, INT32, INT64}, {CUMSUM});
    kernels(0, {FLOAT32, INT16, INT32, INT64, INT8}, {FLOOR_MOD});
    kernels(0, {FLOAT32, INT32}, {GATHER, POW});
    kernels(0, BOOL, {LOGICAL_AND, LOGICAL_NOT});
    kernels(0, {BOOL, FLOAT32, INT32, INT64, UINT8}, {NOT_EQUAL, STRIDED_SLICE});
    kernels(0, {FLOAT32, INT16, INT32, INT64, UINT8}, {ADD});
    kernels(0, {FLOAT32, INT32, INT64, INT8, UINT8}, {CONCATENATION});
    kernels(0, {INT16, INT8, UINT8}, {DEQUANTIZE});
    kernels(0, {FLOAT32, INT16, INT32, INT64}, {MUL});
    kernels(0, {FLOAT32, INT16, INT32, INT64, INT8, UINT8}, {PACK});
    kernels(0, {FLOAT32, FLOAT64, INT32}, {SIGN});
    kernels(0, {FLOAT32, INT8}, {SVDF});
    kernels(0, {FLOAT32, INT64, UINT8}, {TRANSPOSE});
    kernels(1, FLOAT32, {SELECT});
    kernels(1, {FLOAT32, UINT8}, {SPLIT});
    kernels(1, {FLOAT32, INT32, INT64}, {SELECT_V2});
    kernels(1, {FLOAT32, INT16, INT32, INT64, INT8}, {FILL});
    kernels(1, {FLOAT32, INT4, INT8, UINT4, UINT8}, {FULLY_CONNECTED});
    kernels(2, {FLOAT32, INT16, UINT8}, {ONE_HOT, TRANSPOSE_CONV});
}

bool isUngrouped(const Candidate& candidate, const Shape& filter) {
    const Tensor* input = candidate.tensor(0);
    return input == nullptr || input->shape.size() != 4 || filter.size() != 4 || input->shape[3] == filter[3];
}

bool hasFourAtMost(const Candidate& /*candidate*/, const Shape& axes) {
    return elementCount(axes).value_or(0) <= 4;
}

bool isNotNegative(const Candidate& /*candidate*/, std::int64_t value) {
    return value >= 0;
}

} // namespace

TargetRecord luciInterpreter() {
    TargetRecord target = luci();
    target.name = target.label = "luci-interpreter";
    target.description = "ONE's reference interpreter";
    target.lacks({ADD_N, ARG_MIN, CEIL, CUSTOM, DENSIFY, FAKE_QUANT, RANGE, RANK, RELU_N1_TO_1, ZEROS_LIKE});
    target.lacks({BCQ_FULLY_CONNECTED, BCQ_GATHER, BIDIRECTIONAL_SEQUENCE_LSTM, REDUCE_ANY, REDUCE_MIN});
    target.lacks({GATHER_ND, MATRIX_DIAG, MATRIX_SET_DIAG, REVERSE_SEQUENCE, SCATTER_ND, SPARSE_TO_DENSE});
    target.lacks({NON_MAX_SUPPRESSION_V4, NON_MAX_SUPPRESSION_V5, SEGMENT_SUM, TOPK_V2, UNIQUE, WHERE});
    target.takes({BATCH_MATMUL}, {rankIn(0, 2, 4), rankIn(1, 2, 4)});
    target.takes({CONCATENATION}, {optionIs(fusedActivationField, Activation::NONE)});
    target.takes({CONV_2D},
                 {shapeFits(1, isUngrouped, "as many channels as the input has: it knows no groups"),
                  optionIn(fusedActivationField, Activation::NONE, Activation::RELU6)});
    target.takes({DEPTHWISE_CONV_2D}, {present(2)});
    target.takes({GRU}, {sizeIs(0, 1, 1, "a batch of 1")});
    target.takes({INSTANCE_NORM, RMS_NORM}, {rankIn(0, 3, 4)});
    target.takes({MEAN}, {shapeFits(1, hasFourAtMost, "at most four axes")});
    target.takes({PAD, PADV2},
                 {rankIn(0, 0, 4), typeIn(1, INT32), valuesFit(1, isNotNegative, "values of 0 or more")});
    target.takes({ROPE}, {rankIn(0, 4, 4), optionIs("mode", RoPEMode::GPT_NEOX), readsFirstRow(1)});
    target.takes({SLICE}, {rankIn(0, 0, 4)});
    target.takes({STRIDED_SLICE}, {optionIs("ellipsis_mask", 0), optionIs("new_axis_mask", 0)});
    target.takes({TRANSPOSE}, {rankIn(0, 0, 5)});
    addKernelTypes(target);
    return target;
}

} // namespace circlet::targets
