// ONE's reference interpreter, from its kernels at the modelled commit.
#include "core/model/constants.h"
#include "core/targets/builtin/luci.h"
#include "core/targets/kernel_limits.h"

#include <array>
#include <limits>

namespace circlet::targets {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// The types that each kernel has a case for, at the input that it goes by.
void addKernelTypes(TargetRecord& target) {
    kernels(target, 0, FLOAT32, {ABS, COS, EXP, FLOOR, FLOOR_DIV, LOG, NEG, ROUND, RSQRT, SIN, SQRT, SQUARE});
    kernels(target, 0, FLOAT32, {ELU, GELU, HARD_SWISH, L2_POOL_2D, REDUCE_PROD, ROPE, SUM, TILE});
    kernels(target, 0, FLOAT32, {INSTANCE_NORM, LOCAL_RESPONSE_NORMALIZATION, RMS_NORM});
    kernels(target, 0, FLOAT32, {GRU, SQUARED_DIFFERENCE});
    kernels(target, 0, {FLOAT32, UINT8}, {LEAKY_RELU, LOGISTIC, LOG_SOFTMAX, RELU6, RELU_0_TO_1, TANH});
    kernels(target, 0, {FLOAT32, UINT8},
            {BATCH_TO_SPACE_ND, DEPTH_TO_SPACE, SPACE_TO_BATCH_ND, SPACE_TO_DEPTH});
    kernels(target, 0, {FLOAT32, UINT8}, {ARG_MAX, L2_NORMALIZATION, MAXIMUM, MINIMUM, MIRROR_PAD, PADV2});
    kernels(target, 0, {FLOAT32, UINT8}, {RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, REVERSE_V2, UNPACK});
    kernels(target, 0, {FLOAT32, INT32, INT64, UINT8},
            {DIV, EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, SUB});
    kernels(target, 0, {FLOAT32, INT16, UINT8}, {MAX_POOL_2D, MEAN, PRELU, RELU, SPLIT_V});
    kernels(target, 0, {FLOAT32, INT16, INT8, UINT8}, {AVERAGE_POOL_2D, QUANTIZE});
    kernels(target, 0, {FLOAT32, INT8, UINT8}, {PAD, SLICE, SOFTMAX});
    kernels(target, 0, {BOOL, FLOAT32}, {BROADCAST_TO, REDUCE_MAX});
    kernels(target, 0, {FLOAT32, INT32, INT64}, {CUMSUM});
    kernels(target, 0, {FLOAT32, INT16, INT32, INT64, INT8}, {FLOOR_MOD});
    kernels(target, 0, {FLOAT32, INT32}, {GATHER, POW});
    kernels(target, 0, BOOL, {LOGICAL_AND, LOGICAL_NOT});
    kernels(target, 0, {BOOL, FLOAT32, INT32, INT64, UINT8}, {NOT_EQUAL, STRIDED_SLICE});
    kernels(target, 0, {FLOAT32, INT16, INT32, INT64, UINT8}, {ADD});
    kernels(target, 0, {FLOAT32, INT32, INT64, INT8, UINT8}, {CONCATENATION});
    kernels(target, 0, {INT16, INT8, UINT8}, {DEQUANTIZE});
    kernels(target, 0, {FLOAT32, INT16, INT32, INT64}, {MUL});
    kernels(target, 0, {FLOAT32, INT16, INT32, INT64, INT8, UINT8}, {PACK});
    kernels(target, 0, {FLOAT32, FLOAT64, INT32}, {SIGN});
    kernels(target, 0, {FLOAT32, INT64, UINT8}, {TRANSPOSE});
    kernels(target, 1, FLOAT32, {SELECT});
    kernels(target, 1, {FLOAT32, UINT8}, {SPLIT});
    kernels(target, 1, {FLOAT32, INT32, INT64}, {SELECT_V2});
    kernels(target, 1, {FLOAT32, INT16, INT32, INT64, INT8}, {FILL});
    kernels(target, 2, {FLOAT32, INT16, UINT8}, {ONE_HOT});
    const TypeSet castable = numbers | TypeSet{UINT16, UINT32, UINT64, BOOL};
    target.takes({CAST}, {typeIn(0, castable), typeIn(output, castable)});
    target.takes({QUANTIZE}, {typeIn(output, quantizable)});
    kernels(target, 0, INT32, {ONE_HOT});
    kernels(target, 1, INT32, {CUMSUM, MEAN, MIRROR_PAD, ONE_HOT, PAD, PADV2, REDUCE_MAX, REDUCE_PROD, SUM});
    kernels(target, 1, INT32, {RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR, REVERSE_V2, TILE});
    target.takes({STRIDED_SLICE}, {typeIn(1, INT32), typeIn(2, INT32), typeIn(3, INT32)});
}

void addLayers(TargetRecord& target) {
    target.takes({CONV_2D, DEPTHWISE_CONV_2D},
                 {typesAre({0, 1, 2}, {{FLOAT32, FLOAT32, FLOAT32},
                                       {UINT8, UINT8, INT32},
                                       {INT8, INT8, INT32},
                                       {INT16, INT16, INT64}}),
                  forTypes(0, quantizable, {oneScale(0), oneScale(output)}), centredInt16(output)});
    const auto signedFilter = [](int axis) {
        return forTypes(0, INT8, {forTypes(1, INT8, {scaleForEachChannel(1, axis), symmetric(1)})});
    };
    target.takes({CONV_2D}, {ungrouped(), fusesUpTo(Activation::RELU6), signedFilter(0)});
    target.takes({DEPTHWISE_CONV_2D}, {present(2), signedFilter(3)});
    target.takes({TRANSPOSE_CONV}, {typesAre({2, 1}, {{FLOAT32, FLOAT32}, {UINT8, UINT8}, {INT16, INT16}}),
                                    forTypes(2, FLOAT32, {fusesUpTo(Activation::NONE)}),
                                    forTypes(2, quantizable, {ignores(fusedActivationField)})});
    target.takes({FULLY_CONNECTED}, {typesAre({0, 1, 2}, {{FLOAT32, {FLOAT32, INT4, UINT4}, FLOAT32},
                                                          {UINT8, UINT8, INT32},
                                                          {INT8, INT8, INT32}}),
                                     forTypes(0, bytes, {oneScale(0), oneScale(1), oneScale(output)})});
    target.takes({BATCH_MATMUL}, {typesAre({0, 1}, {{FLOAT32, FLOAT32}}), rankIn(eachInput, 2, 4)});
    target.takes({SVDF}, {typesAre({0, 1, 2}, {{FLOAT32, FLOAT32, FLOAT32}, {INT8, INT8, {INT8, INT16}}}),
                          forTypes(0, INT8, {optionIs(fusedActivationField, Activation::RELU)})});
    target.takes({UNIDIRECTIONAL_SEQUENCE_LSTM}, {typesAre({0, 4}, {{FLOAT32, FLOAT32}}), rankIn(0, 3, 3)});
    target.takes({GRU}, {sizeIs(0, 1, 1, "a batch of 1")});
    target.takes({ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D}, {fusesClamps()});
    target.takes({DEPTHWISE_CONV_2D, FULLY_CONNECTED, INSTANCE_NORM}, {fusesClamps()});
    target.takes({CONCATENATION, L2_NORMALIZATION}, {fusesUpTo(Activation::NONE)});
}

bool averagesPlanes(const Candidate& candidate, const Shape& input) {
    const auto axes = constantIntegers(candidate.model, candidate.at(1));
    return input.size() == 4 &&
           (!axes || std::ranges::is_permutation(*axes, std::array<std::int64_t, 2>{1, 2}));
}

void addQuantization(TargetRecord& target) {
    const Limit centred = forTypes(0, INT16, {symmetric(0), symmetric(output)});
    target.takes({ADD, MUL, AVERAGE_POOL_2D, MAX_POOL_2D, MEAN, PRELU, RELU}, {centred});
    target.takes({ADD, MUL, PRELU}, {centredInt16(1)});
    target.takes({ADD, SUB, DIV}, {forTypes(0, UINT8, {oneScale(eachInput), oneScale(output)})});
    target.takes({AVERAGE_POOL_2D, MAX_POOL_2D}, {poolsOnOneScale()});
    target.takes({CONCATENATION}, {forTypes(0, INT8, {quantizedAs(eachInput, output)})});
    target.takes({PACK}, {forTypes(0, quantizable, {quantizedAs(eachInput, output)})});
    target.takes({STRIDED_SLICE}, {forTypes(0, UINT8, {quantizedAs(output, 0)})});
    target.takes({DEQUANTIZE}, {forTypes(0, quantizable, {oneScale(0)}), centredInt16(0)});
    target.takes({QUANTIZE}, {forTypes(0, quantizable, {centredInt16(0), centredInt16(output)})});
    target.takes({PRELU},
                 {forTypes(0, UINT8, {oneScale(1)}), forTypes(0, INT16, {scaleForEachChannel(1, -1)})});
    target.takes({MEAN},
                 {forTypes(0, INT16,
                           {advised("run it in float",
                                    {shapeFits(0, averagesPlanes, "rank 4 and the axes 1 and 2 for INT16"),
                                     optionIs("keep_dims", true)})})});
    target.takes({L2_NORMALIZATION}, {forTypes(0, UINT8, {quantizedWith(output, 1.0F / 128, 128)})});
    target.takes({LOG_SOFTMAX}, {forTypes(0, UINT8, {quantizedWith(output, 16.0F / 256, 255)})});
    // These two look at only one of the scale and the zero point.
    const auto hasOtherScale = [](const Candidate& candidate) {
        return candidate.grid(output).scale != 1.0F / 256;
    };
    target.takes({LOGISTIC},
                 {forTypes(0, UINT8, {where(hasOtherScale, {quantizedWith(output, 1.0F / 256, 0)})})});
    const double anyScale = std::numeric_limits<double>::max();
    target.takes({SOFTMAX}, {forTypes(0, UINT8, {quantizedWith(output, 1.0F / 256, 0, anyScale)}),
                             forTypes(0, INT8, {quantizedWith(output, 1.0F / 256, -128, anyScale)})});
}

void addShapes(TargetRecord& target) {
    target.takes({L2_NORMALIZATION, MIRROR_PAD, PAD, PADV2, SLICE}, {rankIn(0, 0, 4)});
    target.takes({STRIDED_SLICE, TRANSPOSE}, {rankIn(0, 0, 5)});
    target.takes({INSTANCE_NORM, RMS_NORM}, {rankIn(0, 3, 4)});
    target.takes({CUMSUM, FILL}, {rankIn(1, 0, 0)});
    target.takes({MEAN, REDUCE_MAX, REDUCE_PROD, SUM}, {atMostValues(1, 4)});
    target.takes({REVERSE_V2}, {atMostValues(1, 1)});
    target.takes({MIRROR_PAD, PAD, PADV2, REVERSE_V2}, {notNegative(1)});
    target.takes({ROPE}, {rankIn(0, 4, 4), optionIs("mode", RoPEMode::GPT_NEOX), readsFirstRow(1)});
    target.takes({STRIDED_SLICE}, {optionIs("ellipsis_mask", 0), optionIs("new_axis_mask", 0)});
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
    for (const auto add : {addKernelTypes, addLayers, addQuantization, addShapes}) {
        add(target);
    }
    return target;
}

} // namespace circlet::targets
