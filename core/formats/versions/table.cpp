// The rules by which TensorFlow's converter chooses versions. It also gives INT16 LSTMs a version 5 that no
// runtime loads, which is left out here.
#include "core/formats/versions/table.h"

#include "core/base/text.h"
#include "core/formats/versions/conditions.h"

#include <algorithm>
#include <unordered_map>

namespace circlet::formats::versions {
namespace {

using enum BuiltinOperator;
using enum TensorType;

struct Row {
    std::vector<Opcode> opcodes;
    std::vector<Feature> features;
};

/// The operators that each release brought.
std::vector<std::pair<Runtime, std::vector<Opcode>>> firstReleases() {
    // clang-format off
    return {
        {{1, 5}, {ADD, AVERAGE_POOL_2D, CAST, CONCATENATION, CONV_2D, DEPTHWISE_CONV_2D, EMBEDDING_LOOKUP_SPARSE,
                  FAKE_QUANT, FULLY_CONNECTED, HASHTABLE_LOOKUP, L2_NORMALIZATION, L2_POOL_2D,
                  LOCAL_RESPONSE_NORMALIZATION, LSH_PROJECTION, MAX_POOL_2D, MUL, PAD, RELU, RELU6, RELU_N1_TO_1,
                  RESHAPE, RNN, SKIP_GRAM, SOFTMAX, SPACE_TO_DEPTH, SPLIT, SVDF}},
        {{1, 6}, {BATCH_TO_SPACE_ND, DIV, GATHER, MEAN, SPACE_TO_BATCH_ND, SQUEEZE, STRIDED_SLICE, SUB, TRANSPOSE}},
        {{1, 7}, {EXP, LSTM, RESIZE_BILINEAR, TOPK_V2}},
        {{1, 8}, {PRELU}},
        {{1, 9}, {ARG_MAX, ARG_MIN, FLOOR, NEG, PADV2, SIN, SPARSE_TO_DENSE, TRANSPOSE_CONV}},
        {{1, 10}, {EXPAND_DIMS, POW, RSQRT, SHAPE, SQRT, SUM}},
        {{1, 10, 1}, {TILE}},
        {{1, 11}, {LOGICAL_AND, LOGICAL_NOT, LOGICAL_OR, ONE_HOT, PACK, REDUCE_ANY, REDUCE_MAX, REDUCE_MIN,
                   REDUCE_PROD, UNPACK}},
        {{1, 12}, {SQUARE, ZEROS_LIKE}},
        {{1, 13}, {ABS, EMBEDDING_LOOKUP, FILL, FLOOR_MOD, RANGE}},
        {{1, 13, 1}, {DEQUANTIZE, LEAKY_RELU, MIRROR_PAD, RESIZE_NEAREST_NEIGHBOR, SPLIT_V, SQUARED_DIFFERENCE,
                      UNIDIRECTIONAL_SEQUENCE_LSTM}},
        {{1, 14}, {ADD_N, BIDIRECTIONAL_SEQUENCE_LSTM, BIDIRECTIONAL_SEQUENCE_RNN, CEIL, COS, ELU, EQUAL, FLOOR_DIV,
                   GATHER_ND, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, LOG, LOGISTIC, LOG_SOFTMAX, MATRIX_DIAG,
                   MATRIX_SET_DIAG, MAXIMUM, MINIMUM, NOT_EQUAL, QUANTIZE, RANK, REVERSE_SEQUENCE, REVERSE_V2,
                   ROUND, SELECT, SLICE, TANH, UNIDIRECTIONAL_SEQUENCE_RNN, UNIQUE, WHERE}},
        {{1, 15}, {HARD_SWISH, IF, WHILE}},
        {{2, 1}, {DEPTH_TO_SPACE, NON_MAX_SUPPRESSION_V4, NON_MAX_SUPPRESSION_V5, SCATTER_ND}},
        {{2, 2}, {DENSIFY, SEGMENT_SUM, SELECT_V2}},
        {{2, 3}, {BATCH_MATMUL}},
        {{2, 4}, {CUMSUM}},
        {{2, 5}, {BROADCAST_TO, CALL_ONCE, COMPLEX_ABS, CONV_3D, HASHTABLE, HASHTABLE_FIND, HASHTABLE_IMPORT,
                  HASHTABLE_SIZE, IMAG, REAL, RFFT2D}},
        {{2, 6}, {ASSIGN_VARIABLE, BROADCAST_ARGS, CONV_3D_TRANSPOSE, READ_VARIABLE, REDUCE_ALL, VAR_HANDLE}},
        {{2, 8}, {BUCKETIZE, MULTINOMIAL, RANDOM_STANDARD_NORMAL, RANDOM_UNIFORM}},
        {{2, 9}, {DYNAMIC_UPDATE_SLICE, GELU}},
        {{2, 10}, {ATAN2, RELU_0_TO_1, UNSORTED_SEGMENT_MAX, UNSORTED_SEGMENT_PROD, UNSORTED_SEGMENT_SUM}},
        {{2, 11}, {SIGN, UNSORTED_SEGMENT_MIN}},
        {{2, 13}, {BITCAST, BITWISE_XOR, RIGHT_SHIFT}},
        {{2, 15}, {DILATE, REDUCE_WINDOW, STABLEHLO_RNG_BIT_GENERATOR, STABLEHLO_SCATTER}},
        {{2, 16}, {STABLEHLO_ADD, STABLEHLO_GATHER, STABLEHLO_MAXIMUM, STABLEHLO_MINIMUM, STABLEHLO_MULTIPLY,
                   STABLEHLO_PAD, STABLEHLO_REDUCE_WINDOW}},
        {{2, 17}, {STABLEHLO_AND, STABLEHLO_CASE, STABLEHLO_COMPOSITE, STABLEHLO_SHIFT_LEFT}},
    };
    // clang-format on
}

/// What most operators gained with TFLite's signed quantisation.
Feature signedBytes() {
    return {2, {1, 14}, data({INT8})};
}

Types float8() {
    return {FLOAT8_E4M3FN, FLOAT8_E5M2};
}

// clang-format off
std::vector<Row> layers() {
    const Condition floatWithInt8 = layer(FLOAT32, INT8, FLOAT32);
    const Condition asymmetric = option("asymmetric_quantize_inputs");
    const Condition typedBias = layer(INT16, INT8, INT16) && option("quantized_bias_type");
    const Condition hybridCell = layer(FLOAT32, INT8, FLOAT32, 2);
    return {
        {{CONV_2D}, {{8, {2, 15}, typedBias}, {6, {2, 9}, grouped()}, {4, {2, 3}, layer(INT16, INT16, INT16)},
                     {3, {1, 14}, layer(INT8, INT8, INT8)}, {7, {2, 11}, layer(INT8, INT4, INT8)},
                     {5, {2, 4}, floatWithInt8 && scaleForEachFilter(0)}, {2, {1, 14}, floatWithInt8}}},
        {{DEPTHWISE_CONV_2D}, {{5, {2, 3}, layer(INT16, INT16, INT16)},
                               {6, {2, 3}, floatWithInt8 && scaleForEachFilter(3)}, {4, {2, 2}, floatWithInt8},
                               {3, {1, 14}, layer(INT8, INT8, INT8)}, {7, {2, 11}, layer(INT8, INT4, INT8)},
                               {2, {1, 12}, dilated()}}},
        {{TRANSPOSE_CONV}, {{5, {2, 15}, never()}, {4, {2, 13}, option("fused_activation_function")},
                            {3, {2, 3}, hasInput(3, "a bias")}, {2, {2, 2}, input(1, {INT8})}}},
        {{FULLY_CONNECTED}, {{14, {2, 21}, input(1, {INT2})}, {13, {2, 18}, layer(INT16, INT4, INT16)},
                             {12, {2, 17}, floatWithInt8 && scaleForEachFilter(0)}, {11, {2, 15}, typedBias},
                             {8, {2, 3}, sparseWeights()}, {7, {2, 3}, layer(INT16, INT16, INT16)},
                             {6, {2, 1}, inputCount(2, "a list of inputs without a bias")},
                             {5, {2, 0}, option("keep_num_dims")}, {4, {1, 14}, layer(INT8, INT8, INT8)},
                             {10, {2, 11}, layer(INT8, INT4, INT8)}, {9, {2, 3}, floatWithInt8 && asymmetric},
                             {3, {1, 14}, floatWithInt8},
                             {2, {1, 10}, optionIs("weights_format", 1, "shuffled weights")}}},
        {{BATCH_MATMUL}, {{3, {2, 4}, data({INT16})}, {2, {2, 3}, data({INT8})},
                          {4, {2, 5}, floatWithInt8 && asymmetric}}},
        {{EMBEDDING_LOOKUP}, {{4, {2, 18}, input(1, {INT4}) || inputScales(1)}, {5, {2, 21}, input(1, {INT2})},
                              {3, {1, 14}, never()}, {2, {1, 14}, never()}}},
        {{RNN, UNIDIRECTIONAL_SEQUENCE_RNN, BIDIRECTIONAL_SEQUENCE_RNN},
         {{3, {2, 3}, hybrid(1) && asymmetric}, {2, {1, 14}, hybrid(1)}}},
        {{BIDIRECTIONAL_SEQUENCE_LSTM}, {{3, {1, 14}, hybrid(1) && asymmetric}, {2, {1, 14}, hybrid(1)}}},
        {{LSTM}, {{2, {1, 10}, optionIs("kernel_type", 1, "the BASIC kernel")},
                  {4, {2, 3}, hybridCell && asymmetric}, {3, {1, 14}, hybridCell}}},
        {{UNIDIRECTIONAL_SEQUENCE_LSTM}, {{4, {2, 12}, option("diagonal_recurrent_tensors")},
                                          {3, {2, 3}, hybridCell && asymmetric}, {2, {1, 14}, hybridCell}}},
        {{SVDF}, {{3, {2, 2}, data({INT8})}, {4, {2, 3}, floatWithInt8 && asymmetric},
                  {2, {1, 14}, floatWithInt8}}},
        {{AVERAGE_POOL_2D, MAX_POOL_2D, LOGISTIC, TANH}, {{3, {2, 3}, bothEnds(INT16)}, signedBytes()}},
        {{L2_NORMALIZATION}, {{2, {1, 14}, output(0, {INT8})}}},
        {{RESIZE_BILINEAR}, {{4, {2, 5}, data({INT16})}, {3, {2, 2}, option("half_pixel_centers")}, signedBytes()}},
        {{RESIZE_NEAREST_NEIGHBOR}, {{4, {2, 4}, data({INT16})},
                                     {3, {2, 3}, option("half_pixel_centers") || option("align_corners")},
                                     signedBytes()}},
    };
}

std::vector<Row> arithmetic() {
    const Condition anyScale = bothEnds(INT16) && optionIs("pot_scale_int16", 0, "pot_scale_int16 off");
    const Condition plainInt16 = data({INT16}) && unquantized();
    const Condition narrow = data({INT8, INT16});
    return {
        {{ADD}, {{6, {2, 23}, data({FLOAT16})}, {5, {2, 13}, plainInt16}, {4, {2, 6}, data({INT64})},
                 {3, {2, 4}, anyScale}, signedBytes()}},
        {{SUB}, {{5, {2, 4}, anyScale}, {4, {2, 4}, data({INT64})}, {3, {2, 3}, broadcastsAboveRank4()},
                 signedBytes()}},
        {{MUL}, {{8, {2, 23}, data({FLOAT16})}, {7, {2, 13}, data({UINT32}) || plainInt16},
                 {6, {2, 11}, data({COMPLEX64})}, {5, {2, 6}, data({INT64})}, {4, {2, 3}, data({INT16})},
                 {3, {1, 15}, multiplierOfOneOrMore()}, signedBytes()}},
        {{DIV}, {{2, {2, 3}, broadcastsAboveRank4()}}},
        {{FLOOR_DIV}, {{3, {2, 13}, narrow}, {2, {1, 14}, data({FLOAT32})}}},
        {{FLOOR_MOD}, {{2, {2, 13}, narrow}}},
        {{MAXIMUM, MINIMUM}, {{4, {2, 3}, bothEnds(INT16)}, {3, {2, 3}, broadcastsAboveRank4()}, signedBytes()}},
        {{SQUARED_DIFFERENCE, DEPTH_TO_SPACE}, {{2, {2, 5}, data({INT8})}}},
        {{ABS}, {{5, {2, 12}, data({INT32})}, {3, {2, 5}, data({INT16}) && quantized()},
                 {4, {2, 6}, data({INT16})}, {2, {2, 4}, data({INT8, UINT8})}}},
        {{SIGN}, {{2, {2, 12}, data({INT32})}}},
        {{SIN, COS}, {{2, {2, 23}, data({FLOAT16})}}},
        {{EXP}, {{2, {2, 12}, narrow}}},
        {{LOG}, {{2, {2, 15}, narrow}}},
        {{SQRT}, {{2, {2, 21}, narrow}}},
        {{RSQRT}, {{3, {2, 15}, data({INT16})}, {2, {2, 5}, data({INT8})}}},
        {{RELU}, {{3, {2, 5}, data({INT16})}, {2, {2, 1}, data({INT8, UINT8})}}},
        {{RELU6, REDUCE_MAX, REDUCE_MIN}, {{3, {2, 5}, data({INT16})}, signedBytes()}},
        {{LEAKY_RELU}, {{2, {2, 3}, data({INT16})}}},
        {{GELU}, {{3, {2, 23}, data({FLOAT16})}, {2, {2, 9}, data({INT8, UINT8})}}},
        {{SOFTMAX}, {{4, {2, 23}, data({FLOAT16})}, {3, {2, 3}, data({INT16})}, signedBytes()}},
        {{LOG_SOFTMAX, GREATER, LESS_EQUAL, SPACE_TO_DEPTH}, {signedBytes()}},
        {{GREATER_EQUAL, LESS}, {{3, {2, 13}, data({INT16})}, signedBytes()}},
        {{EQUAL}, {{5, {2, 21}, data({INT16})}, {4, {2, 13}, never()}, {3, {2, 3}, data({STRING})}, signedBytes()}},
        {{NOT_EQUAL}, {{4, {2, 21}, data({INT16})}, {3, {2, 3}, data({STRING})}, signedBytes()}},
        {{MEAN}, {{3, {2, 4}, data({INT16})}, signedBytes()}},
        {{SUM}, {{2, {1, 15}, data({INT8})}}},
        {{REDUCE_PROD}, {{2, {2, 6}, narrow}}},
        {{ARG_MAX, ARG_MIN}, {{3, {2, 9}, data({BOOL})}, signedBytes()}},
        {{TOPK_V2}, {{3, {2, 13}, data({INT16}) || input(1, {INT16}) || output(1, {INT16})}, signedBytes()}},
    };
}

std::vector<Row> conversions() {
    return {
        {{CAST}, {{9, {2, 23}, eitherEnd(float8())}, {8, {2, 21}, eitherEnd({INT2, UINT4})},
                  {7, {2, 17}, eitherEnd({BFLOAT16})}, {6, {2, 15}, data({INT4}) && output(0, {FLOAT32})},
                  {5, {2, 12}, eitherEnd({FLOAT64, FLOAT16})}, {4, {2, 9}, eitherEnd({UINT16})},
                  {3, {2, 8}, eitherEnd({INT8})}, {2, {2, 7}, eitherEnd({UINT32})}}},
        {{QUANTIZE}, {{6, {2, 21}, never()}, {5, {2, 21}, eitherEnd({UINT4})}, {4, {2, 21}, eitherEnd({INT4})},
                      {3, {2, 7}, outputScales()}, {2, {1, 15}, output(0, {INT16})}}},
        {{DEQUANTIZE}, {{9, {2, 23}, data(float8())}, {8, {2, 22}, data({UINT4})}, {7, {2, 21}, data({INT2})},
                        {6, {2, 18}, data({INT4})}, {5, {2, 7}, data({INT8}) && inputScales(0)},
                        {4, {2, 2}, never()}, {3, {1, 15}, data({INT16, FLOAT16})}, signedBytes()}},
        {{FAKE_QUANT}, {{2, {1, 10}, option("narrow_range")}}},
    };
}

std::vector<Row> movements() {
    return {
        {{BROADCAST_TO}, {{4, {2, 23}, data(float8())}, {3, {2, 5}, data({INT8, INT16})}}},
        {{SPACE_TO_BATCH_ND, BATCH_TO_SPACE_ND}, {{4, {2, 12}, data({INT16})}, {3, {2, 3}, rankIsNot(4)},
                                                  signedBytes()}},
        {{CONCATENATION}, {{7, {2, 23}, data(float8())}, {6, {2, 23}, data({FLOAT16})}, {5, {2, 21}, data({INT4})},
                           {4, {2, 14}, data({UINT32})}, {3, {2, 3}, data({INT16})}, signedBytes()}},
        {{PACK}, {{5, {2, 23}, data(float8())}, {4, {2, 13}, data({UINT32})}, {3, {2, 3}, bothEnds(INT16)},
                  signedBytes()}},
        {{UNPACK}, {{6, {2, 23}, data(float8())}, {5, {2, 22}, data({FLOAT16, BFLOAT16})},
                    {4, {2, 3}, bothEnds(INT16)}, {3, {2, 2}, data({BOOL})}, {2, {1, 14}, data({INT8, UINT8})}}},
        {{SPLIT}, {{5, {2, 23}, input(1, float8())}, {4, {2, 3}, input(1, {INT16})},
                   {3, {1, 14}, input(1, {INT32})}, {2, {1, 14}, input(1, {INT8})}}},
        {{SPLIT_V}, {{3, {2, 23}, data(float8())}, {2, {2, 3}, data({INT8})}}},
        {{PAD, PADV2}, {{6, {2, 23}, data(float8())}, {5, {2, 20}, data({BOOL})}, {4, {2, 6}, rankAbove(4)},
                        {3, {2, 4}, data({INT16})}, signedBytes()}},
        {{MIRROR_PAD}, {{3, {2, 12}, data({INT16})}, {2, {2, 3}, data({INT8})}}},
        {{SLICE}, {{8, {2, 23}, data({FLOAT16})}, {7, {2, 21}, data({INT4})}, {6, {2, 14}, data({UINT32})},
                   {5, {2, 5}, rankAbove(4)}, {4, {2, 4}, data({INT16})}, {3, {1, 14}, data({STRING})},
                   signedBytes()}},
        {{STRIDED_SLICE}, {{8, {2, 14}, option("offset")}, {7, {2, 14}, data({UINT32})},
                           {6, {2, 6}, option("ellipsis_mask") || option("new_axis_mask")},
                           {5, {2, 5}, data({STRING})}, {4, {2, 2}, rankAbove(4)}, {3, {2, 1}, data({BOOL})},
                           signedBytes()}},
        {{DYNAMIC_UPDATE_SLICE}, {{6, {2, 22}, data({BFLOAT16})}, {5, {2, 21}, data({INT4})},
                                  {4, {2, 20}, data({INT16})}, {3, {2, 19}, data({FLOAT16})},
                                  {2, {2, 17}, input(2, {INT64})}}},
        {{TRANSPOSE}, {{9, {2, 23}, data({FLOAT16})}, {8, {2, 22}, data({BFLOAT16}) || rankAbove(6)},
                       {7, {2, 14, 4}, data({INT4})}, {6, {2, 12}, rankAbove(5)}, {5, {2, 4}, data({INT16})},
                       {4, {2, 3}, rankAbove(4)}, {3, {1, 15}, data({BOOL})}, signedBytes()}},
        {{GATHER}, {{8, {2, 23}, data(float8())}, {7, {2, 15}, data({INT4})}, {6, {2, 13}, input(1, {INT16})},
                    {5, {2, 5}, option("batch_dims")}, {4, {2, 4}, data({INT16})}, {3, {1, 15}, data({BOOL})},
                    signedBytes()}},
        {{GATHER_ND}, {{6, {2, 23}, data(float8())}, {5, {2, 16}, data({BOOL})}, {4, {2, 13}, input(1, {INT16})},
                       {3, {2, 5}, data({INT16})}, {2, {2, 3}, data({STRING})}}},
        {{REVERSE_V2}, {{4, {2, 23}, data(float8())}, {3, {2, 5}, data({INT8})}, {2, {2, 2}, data({BOOL})}}},
        {{SELECT}, {{4, {2, 12}, data({UINT32})}, {3, {2, 12}, anInputOfRank(5)}, signedBytes()}},
        {{SELECT_V2}, {{2, {2, 12}, data({UINT32})}}},
        {{WHERE}, {{1, {1, 14}, data({BOOL})}, {2, {2, 8}, hasInput(0, "a condition that is not BOOL")}}},
        {{SQUEEZE}, {{2, {2, 5}, data({STRING})}}},
        {{TILE}, {{3, {2, 8}, data({INT8})}, {2, {2, 2}, data({STRING})}}},
        {{FILL}, {{5, {2, 23}, input(1, float8())}, {4, {2, 12}, input(1, {FLOAT16})},
                  {3, {2, 5}, input(1, {INT8, INT16})}, {2, {2, 3}, input(1, {BOOL, STRING})}}},
        {{RANGE}, {{2, {2, 14}, data({INT64})}}},
        {{SPARSE_TO_DENSE}, {{3, {1, 15}, input(2, {INT8, UINT8})}, {2, {1, 14}, input(2, {INT64})}}},
    };
}
// clang-format on

std::unordered_map<Opcode, std::vector<Feature>> makeTable() {
    std::unordered_map<Opcode, std::vector<Feature>> table;
    for (const auto rows : {layers, arithmetic, conversions, movements}) {
        for (const Row& row : rows()) {
            for (const Opcode opcode : row.opcodes) {
                table[opcode] = row.features;
            }
        }
    }
    const Condition always{"", [](const Model&, const Operator&) { return true; }};
    for (const auto& [runtime, opcodes] : firstReleases()) {
        for (const Opcode opcode : opcodes) {
            // BROADCAST_TO's version 1 had another number, and was withdrawn.
            table[opcode].push_back({opcode == BROADCAST_TO ? 2 : 1, runtime, always});
        }
    }
    return table;
}

} // namespace

std::string formatRuntime(const Runtime& runtime) {
    return fmt::format("{}.{}.{}", runtime[0], runtime[1], runtime[2]);
}

std::optional<Runtime> parseRuntime(std::string_view text) {
    Runtime runtime{};
    std::size_t count = 0;
    for (const std::string_view part : split(text, '.')) {
        const std::int64_t number = parseInteger(part).value_or(-1);
        if (count == runtime.size() || number < 0 || number > INT32_MAX) {
            return std::nullopt;
        }
        runtime[count++] = static_cast<int>(number);
    }
    return count >= 2 ? std::optional(runtime) : std::nullopt;
}

std::span<const Feature> featuresOf(Opcode opcode) {
    static const auto table = makeTable();
    const auto found = table.find(opcode);
    return found != table.end() ? found->second : std::span<const Feature>();
}

const Feature* neededFeature(const Model& model, OpId id) {
    return neededFeature(model, model.opcode(id), model.op(id));
}

const Feature* neededFeature(const Model& model, Opcode opcode, const Operator& op) {
    for (const Feature& feature : featuresOf(opcode)) {
        if (feature.condition.holds(model, op)) {
            return &feature;
        }
    }
    return nullptr;
}

std::optional<Runtime> runtimeOf(Opcode opcode, int version) {
    const std::span<const Feature> features = featuresOf(opcode);
    const auto found = std::ranges::find(features, version, &Feature::version);
    return found != features.end() ? std::optional(found->runtime) : std::nullopt;
}

} // namespace circlet::formats::versions
