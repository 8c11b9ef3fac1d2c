// What the runtimes ask of each operator, from their loaders and kernels at the modelled commit of ONE.
#include "core/verify/rules.h"
#include "core/verify/targets/limit.h"

namespace circlet::verifier {
namespace {

using namespace targets;
using enum TensorType;
using enum BuiltinOperator;

struct Row {
    std::vector<Opcode> opcodes;
    std::vector<Limit> limits;
};

std::vector<Row> droppedByImporter() {
    const TypeSet hybrid{INT8, UINT8, INT4, UINT4};
    return {
        {{GATHER}, {ignores("batch_dims")}},
        {{RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")}},
        {{STRIDED_SLICE}, {ignores("offset")}},
        {{ADD, SUB}, {ignores("pot_scale_int16", {INT16})}},
        {{FULLY_CONNECTED, BATCH_MATMUL}, {ignores("asymmetric_quantize_inputs", hybrid, 1)}},
        {{UNIDIRECTIONAL_SEQUENCE_LSTM}, {ignores("diagonal_recurrent_tensors")}},
        {{GRU}, {ignores("fused_activation_function"), ignores("return_sequences")}},
    };
}

/// The types that each kernel has a case for.
std::vector<std::pair<TypeSet, std::vector<Opcode>>> interpreterTypes() {
    return {
        {{FLOAT32},
         {ABS,
          BATCH_MATMUL,
          COS,
          ELU,
          EXP,
          FLOOR,
          FLOOR_DIV,
          GELU,
          GRU,
          HARD_SWISH,
          INSTANCE_NORM,
          L2_POOL_2D,
          LOCAL_RESPONSE_NORMALIZATION,
          LOG,
          NEG,
          REDUCE_PROD,
          RMS_NORM,
          ROPE,
          ROUND,
          RSQRT,
          SELECT,
          SIN,
          SQRT,
          SQUARE,
          SQUARED_DIFFERENCE,
          SUM,
          TILE,
          UNIDIRECTIONAL_SEQUENCE_LSTM}},
        {{FLOAT32, UINT8},
         {ARG_MAX,
          BATCH_TO_SPACE_ND,
          DEPTH_TO_SPACE,
          L2_NORMALIZATION,
          LEAKY_RELU,
          LOGISTIC,
          LOG_SOFTMAX,
          MAXIMUM,
          MINIMUM,
          MIRROR_PAD,
          PADV2,
          RELU6,
          RELU_0_TO_1,
          RESIZE_BILINEAR,
          RESIZE_NEAREST_NEIGHBOR,
          REVERSE_V2,
          SPACE_TO_BATCH_ND,
          SPACE_TO_DEPTH,
          SPLIT,
          TANH,
          UNPACK}},
        {{FLOAT32, INT32, INT64, UINT8}, {DIV, EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, SUB}},
        {{FLOAT32, INT16, UINT8}, {MAX_POOL_2D, MEAN, ONE_HOT, PRELU, RELU, SPLIT_V, TRANSPOSE_CONV}},
        {{FLOAT32, INT16, INT8, UINT8}, {AVERAGE_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D, QUANTIZE}},
        {{FLOAT32, INT8, UINT8}, {PAD, SLICE, SOFTMAX}},
        {{BOOL, FLOAT32}, {BROADCAST_TO, REDUCE_MAX}},
        {{FLOAT32, INT32, INT64}, {CUMSUM, SELECT_V2}},
        {{FLOAT32, INT16, INT32, INT64, INT8}, {FILL, FLOOR_MOD}},
        {{FLOAT32, INT32}, {GATHER, POW}},
        {{BOOL}, {LOGICAL_AND, LOGICAL_NOT}},
        {{BOOL, FLOAT32, INT32, INT64, UINT8}, {NOT_EQUAL, STRIDED_SLICE}},
        {{FLOAT32, INT16, INT32, INT64, UINT8}, {ADD}},
        {{FLOAT32, INT32, INT64, INT8, UINT8}, {CONCATENATION}},
        {{INT16, INT8, UINT8}, {DEQUANTIZE}},
        {{FLOAT32, INT4, INT8, UINT4, UINT8}, {FULLY_CONNECTED}},
        {{FLOAT32, INT16, INT32, INT64}, {MUL}},
        {{FLOAT32, INT16, INT32, INT64, INT8, UINT8}, {PACK}},
        {{FLOAT32, FLOAT64, INT32}, {SIGN}},
        {{FLOAT32, INT8}, {SVDF}},
        {{FLOAT32, INT64, UINT8}, {TRANSPOSE}},
    };
}

/// The input whose type a kernel goes by.
std::size_t dispatchSlot(Opcode opcode) {
    const auto isAmong = [&](std::initializer_list<Opcode> opcodes) {
        return std::ranges::count(opcodes, opcode) != 0;
    };
    if (isAmong({TRANSPOSE_CONV, ONE_HOT})) {
        return 2;
    }
    return isAmong({FULLY_CONNECTED, FILL, SPLIT, SELECT, SELECT_V2}) ? 1 : 0;
}

std::vector<Row> interpreterLimits() {
    const char* const activation = "fused_activation_function";
    std::vector<Row> rows{
        {{BATCH_MATMUL}, {rankIn(0, 2, 4), rankIn(1, 2, 4)}},
        {{CONCATENATION}, {optionAtMost(activation, 0, "NONE")}},
        {{CONV_2D}, {noGroups, optionAtMost(activation, 3, "NONE, RELU, RELU_N1_TO_1 or RELU6")}},
        {{DEPTHWISE_CONV_2D}, {present(2)}},
        {{GRU}, {sizeIsOne(0, 1, "a batch of 1")}},
        {{INSTANCE_NORM, RMS_NORM}, {rankIn(0, 3, 4)}},
        {{MEAN}, {atMostFourAxes}},
        {{PAD, PADV2}, {rankIn(0, 0, 4), typeIn(1, {INT32}), noNegativePaddings}},
        {{ROPE}, {rankIn(0, 4, 4), optionAtMost("mode", 0, "GPT_NEOX"), oneRotation}},
        {{SLICE}, {rankIn(0, 0, 4)}},
        {{STRIDED_SLICE}, {optionAtMost("ellipsis_mask", 0, "0"), optionAtMost("new_axis_mask", 0, "0")}},
        {{TRANSPOSE}, {rankIn(0, 0, 5)}},
    };
    for (const auto& [types, opcodes] : interpreterTypes()) {
        for (const Opcode opcode : opcodes) {
            rows.push_back({{opcode}, {typeIn(dispatchSlot(opcode), types)}});
        }
    }
    return rows;
}

std::vector<Row> onertLimits() {
    const char* const activation = "fused_activation_function";
    return {
        {{ADD_N}, {typeIn(0, {FLOAT32, INT32})}},
        {{ATTENTION}, {typeIn(0, {FLOAT32}), sizeIsOne(0, 0, "a batch of 1"), sizeIsOne(0, 1, "one token")}},
        {{BATCH_MATMUL}, {computedLeftOperand}},
        {{CONCATENATION}, {ignores(activation), sharesOutputQuantization}},
        {{CONV_2D, DEPTHWISE_CONV_2D}, {present(2), symmetricFilter}},
        {{ELU, FLOOR, GELU}, {typeIn(0, {FLOAT32})}},
        {{GATHER}, {ignores("batch_dims")}},
        {{PAD, PADV2}, {typeIn(1, {INT32})}},
        {{RESHAPE}, {present(1)}},
        {{RESIZE_NEAREST_NEIGHBOR}, {ignores("half_pixel_centers")}},
        {{RMS_NORM}, {rankIn(0, 3, 4)}},
        {{ROPE}, {typeIn(0, {FLOAT32}), rankIn(0, 4, 4), optionAtMost("mode", 0, "GPT_NEOX"), oneRotation}},
        {{SOFTMAX}, {typeIn(0, {FLOAT32, UINT8, INT8})}},
        {{SPACE_TO_BATCH_ND}, {constant(1), constant(2)}},
        {{STRIDED_SLICE}, {ignores("ellipsis_mask"), ignores("new_axis_mask"), ignores("offset")}},
        {{TOPK_V2}, {constant(1)}},
        {{TRANSPOSE_CONV}, {noBias, ignores(activation)}},
        {{ATTENTION}, {noOmittedInput}},
        {{BCQ_FULLY_CONNECTED, BCQ_GATHER}, {caveat("none of its own back ends has a kernel for it")}},
        {{INSTANCE_NORM, TRANSPOSE_CONV}, {caveat("only its ACL back ends have a kernel for it")}},
    };
}

std::vector<Row> tfliteLimits() {
    return {
        {{ADD}, {numeric}},
        {{ADD, SUB, MUL, DIV, AVERAGE_POOL_2D, MAX_POOL_2D, L2_POOL_2D, CONV_2D, DEPTHWISE_CONV_2D, CONV_3D,
          CONV_3D_TRANSPOSE, TRANSPOSE_CONV, FULLY_CONNECTED},
         {onlyClamps}},
        {{CONCATENATION, L2_NORMALIZATION}, {optionAtMost("fused_activation_function", 0, "NONE")}},
        {{CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED}, {weightsFitInput(0)}},
        {{TRANSPOSE_CONV}, {weightsFitInput(2)}},
        {{CONV_2D}, {present(2)}},
        {{DIV}, {typeIn(0, {FLOAT32, INT32, UINT8})}},
        {{FLOOR_DIV}, {typeIn(0, {FLOAT32, INT32, INT16, INT8})}},
        {{RESHAPE}, {noCopiedSizes}},
        {{SLICE}, {rankIn(0, 0, 5)}},
        {{SQUARED_DIFFERENCE}, {typeIn(0, {FLOAT32, INT32, INT8})}},
    };
}

using LimitTable = std::unordered_map<Opcode, std::vector<Limit>>;

LimitTable tableOf(std::initializer_list<std::vector<Row>> groups) {
    LimitTable table;
    for (const std::vector<Row>& rows : groups) {
        for (const Row& row : rows) {
            for (const Opcode opcode : row.opcodes) {
                std::ranges::copy(row.limits, std::back_inserter(table[opcode]));
            }
        }
    }
    return table;
}

const std::vector<Limit>* limitsOf(Target target, Opcode opcode) {
    static const std::map<Target, LimitTable> tables{
        {Target::Luci, tableOf({droppedByImporter()})},
        {Target::LuciInterpreter, tableOf({droppedByImporter(), interpreterLimits()})},
        {Target::Onert, tableOf({onertLimits()})},
        {Target::Tflite, tableOf({tfliteLimits()})},
    };
    const auto table = tables.find(target);
    if (table == tables.end()) {
        return nullptr;
    }
    const auto limits = table->second.find(opcode);
    return limits == table->second.end() ? nullptr : &limits->second;
}

} // namespace

void checkOperatorFor(Target target, const Model& model, OpId id, std::vector<Diagnostic>& into) {
    const OperatorDefinition* definition = target == Target::None ? nullptr : findDefinition(model, id);
    // What the importer lacks is for its own model to report.
    if (definition == nullptr || (usesImporter(target) && !definition->isIn(Target::Luci))) {
        return;
    }
    if (!definition->isIn(target)) {
        Problems(into, target)
            .error("target-operator", placeOf(model, id), "{} does not have the operator {}", labelOf(target),
                   typeLabelOf(model, id));
    } else if (const std::vector<Limit>* limits = limitsOf(target, definition->opcode)) {
        Candidate candidate(target, model, id, *definition, into);
        for (const Limit& limit : *limits) {
            limit(candidate);
        }
    }
}

} // namespace circlet::verifier
