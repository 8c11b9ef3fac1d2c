#include "core/importer/table.h"

#include "core/base/text.h"
#include "core/importer/control_flow.h"
#include "core/importer/shapes.h"

namespace circlet::verifier::importer {
namespace {

using enum TensorType;

constexpr TypeSet indexTypes{INT32, INT64};
constexpr TypeSet floatTypes{FLOAT16, FLOAT32, FLOAT64};
constexpr TypeSet numberTypes = floatTypes | indexTypes | TypeSet{UINT8, INT16};

// Tests on reading the file.

/// Some lists name types that the importer has refused before it gets this far.
std::string textOfUsable(TypeSet types) {
    TypeSet usable;
    for (const TensorType type : types.members()) {
        usable = typeFrom(type) == lostType ? usable : usable | TypeSet{type};
    }
    return usable.text();
}

Step takes(int slot, TypeSet types) {
    return [slot, types, need = textOfUsable(types)](LuciNode& node) {
        const TensorType type = node.stored(slot).type;
        const bool isIndex = types == TypeSet{INT32} && type == INT64;
        node.validate(types.contains(type), slot, need,
                      isIndex ? Code::TARGET_INDEX_TYPE : Code::TARGET_TYPE);
    };
}

Step gives(TensorType type) {
    return [type, need = "an output of type " + nameOf(type)](LuciNode& node) {
        node.validate(node.storedOutput().type == type, {}, need, Code::TARGET_TYPE);
    };
}

Step alike(int first, int second) {
    return [=](LuciNode& node) {
        node.validate(node.stored(first).type == node.stored(second).type, second,
                      "the type of the other operand", Code::TARGET_TYPE);
    };
}

void keepsType(LuciNode& node) {
    node.validate(node.stored(0).type == node.storedOutput().type, 0, "the type of the output",
                  Code::TARGET_TYPE);
}

Step hasRank(int slot, std::size_t least, std::size_t most) {
    const std::string need =
        least == most ? fmt::format("rank {}", least) : fmt::format("rank {} or {}", least, most);
    return [=](LuciNode& node) {
        const std::size_t rank = node.stored(slot).shape.size();
        node.validate(rank >= least && rank <= most, slot, need);
    };
}

Step optionAtLeast(const char* field, int least) {
    return [field, least, need = fmt::format("{} or more", least)](LuciNode& node) {
        node.validate(node.option(field) >= least, field, need, Code::TARGET_OPTION);
    };
}

Step outputsCountedBy(const char* field) {
    return [=](LuciNode& node) {
        node.validate(node.option(field) == node.outputCount(), field, "the number of outputs",
                      Code::TARGET_OPTION);
    };
}

/// For the operators whose outputs nothing counts before the first is read.
void assumesOneOutput(LuciNode& node) {
    node.assume(node.outputCount() == 1, "outputs.size() == 1", {}, "1 output");
    if (node.outputCount() == 0) {
        node.abandon(Failure::Crash, "SIGSEGV", {}, "1 output");
    }
}

void testCast(LuciNode& node) {
    if (node.hasOptions()) {
        node.validate(node.options().choice<TensorType>("in_data_type") == node.stored(0).type,
                      "in_data_type", "the type of the input", Code::TARGET_OPTION);
        node.validate(node.options().choice<TensorType>("out_data_type") == node.storedOutput().type,
                      "out_data_type", "the type of the output", Code::TARGET_OPTION);
    }
}

void testCustom(LuciNode& node) {
    const OperatorCode& code = node.model().code(node.op().code);
    constexpr int customCodeSlot = 1;
    if (code.customCode.empty() && !code.emptySlots.has(customCodeSlot)) {
        node.assume(false, "opcode->custom_code() != nullptr", {}, "a custom_code");
        node.abandon(Failure::Crash, "SIGSEGV", {}, "a custom_code");
    }
    node.assume(node.inputCount() + node.outputCount() > 0, "", {}, "an input or an output");
}

void testDepthwise(LuciNode& node) {
    const std::int64_t channels = node.stored(0).shape[3] * node.option("depth_multiplier");
    node.validate(node.stored(1).shape[3] == channels, "depth_multiplier",
                  "the filter's channels divided by the input's", Code::TARGET_OPTION);
    if (node.inputCount() == 2) {
        node.abandon(Failure::Exception, "DepthwiseConv2d without bias is unsupported", 2,
                     "the slot, even if it holds -1", Code::TARGET_INPUTS);
    }
}

void testFullyConnected(LuciNode& node) {
    const schema::Field& field = *node.options().table()->find("weights_format");
    if (field.enumeration->find(node.options().integer(field.name)) == nullptr) {
        node.abandon(Failure::Exception, "Invalid weights format", "weights_format", "a known format");
    }
}

void testSuppression(LuciNode& node) {
    const Shape& boxes = node.stored(0).shape;
    const Shape& scores = node.stored(1).shape;
    node.validate(boxes.size() == 2 && boxes[1] == 4, 0, "the shape n×4");
    if (scores.empty()) {
        node.abandon(Failure::Exception, std::string(outOfRangeMessage), 1, "rank 1");
    }
    node.validate(scores[0] == boxes[0], 1, "one score for each box");
}

void testOneHot(LuciNode& node) {
    const std::int64_t axis = node.option("axis");
    node.validate(axis >= -1 && axis <= std::int64_t(node.stored(0).shape.size()), "axis",
                  "-1, or 0 to the rank of the indices", Code::TARGET_OPTION);
}

void testPack(LuciNode& node) {
    node.validate(node.option("values_count") == node.inputCount(), "values_count", "the number of inputs",
                  Code::TARGET_OPTION);
}

void testReshape(LuciNode& node) {
    if (node.inputCount() == 2) {
        node.validate(indexTypes.contains(node.stored(1).type), 1, "INT32", Code::TARGET_TYPE);
    }
}

void testScatter(LuciNode& node) {
    const int wide = node.stored(0).type == INT64 ? 0 : 2;
    node.validate(node.stored(0).type == node.stored(2).type, wide, "one type for indices and shape",
                  node.stored(wide).type == INT64 ? Code::TARGET_INDEX_TYPE : Code::TARGET_TYPE);
}

void testSqueeze(LuciNode& node) {
    if (!node.hasOptions()) {
        node.note(Failure::Assertion, assertionMessage("options"), {}, "its SqueezeOptions table",
                  Code::TARGET_OPTIONS_TABLE);
    }
}

void testTransposeConv(LuciNode& node) {
    node.validate(node.stored(2).shape[3] == node.stored(1).shape[3], 2,
                  "as many channels as the filter has");
}

void testUnpack(LuciNode& node) {
    const auto rank = std::int64_t(node.stored(0).shape.size());
    const std::int64_t axis = node.option("axis");
    node.validate(rank == 0 || (axis >= -rank && axis < rank), "axis", "an axis of the input",
                  Code::TARGET_OPTION);
}

// Type rules.

Step typeOf(int slot) {
    return [=](LuciNode& node) { node.setType(node.type(slot)); };
}

Step typed(std::vector<TensorType> types) {
    return [types = std::move(types)](LuciNode& node) {
        for (std::size_t slot = 0; slot < types.size(); ++slot) {
            node.output(int(slot)).type = types[slot];
        }
    };
}

void declaredType(LuciNode& /*node*/) {}

/// The last output takes its type from an option, and any other from the input.
Step typeFromOption(const char* field) {
    return [=](LuciNode& node) {
        node.setType(node.type(0));
        node.output(node.outputCount() - 1).type = typeFrom(node.options().choice<TensorType>(field));
    };
}

/// From the input `first` on, all must have one type, which the output takes.
Step sharedType(Failure failure, const char* text, int first = 0) {
    return [=](LuciNode& node) {
        for (int slot = first + 1; slot < node.inputCount(); ++slot) {
            const bool same = node.type(slot) == node.type(first);
            if (failure == Failure::Assertion) {
                node.assume(same, text, slot, "one type for all its operands");
            } else {
                node.demand(same, text, slot, "one type for all its operands");
            }
        }
        node.setType(node.type(first));
    };
}

void topKTypes(LuciNode& node) {
    node.setType(node.type(0));
    node.output(1).type = INT32;
}

using enum BuiltinOperator;
constexpr Scalars inferred = Scalars::Inferred;
constexpr Failure asserted = Failure::Assertion;
constexpr Failure thrown = Failure::Exception;

std::vector<Rule> elementWiseRules() {
    using namespace shapes;
    const Step boolean = typed({BOOL});
    const TypeSet complex{COMPLEX64};
    return {
        {{ABS, CEIL, COS, DENSIFY, FAKE_QUANT, FLOOR, GELU, HARD_SWISH, L2_NORMALIZATION, LEAKY_RELU,
          LOCAL_RESPONSE_NORMALIZATION, LOG_SOFTMAX, RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, SQRT,
          ZEROS_LIKE},
         1,
         likeInput},
        {.opcodes = {NEG, SOFTMAX}, .shape = likeInput, .scalars = inferred},
        {.opcodes = {LOGISTIC}, .shape = likeInput, .tests = {keepsType}, .scalars = inferred},
        {.opcodes = {QUANTIZE}, .shape = likeInput, .type = declaredType, .scalars = inferred},
        {.opcodes = {RSQRT},
         .shape = likeInput,
         .tests = {takes(0, {UINT8, INT16, FLOAT16, FLOAT32, COMPLEX64})},
         .scalars = inferred},
        {{TANH}, 1, likeInput, {keepsType}},
        {{CAST}, 1, likeInput, {testCast}, declaredType},
        {{DEQUANTIZE}, 1, likeInput, {}, typed({FLOAT32})},
        {{ELU}, 1, likeInput, {takes(0, {FLOAT32, FLOAT64, INT16, UINT8}), keepsType}},
        {{EXP}, 1, likeInput, {takes(0, floatTypes | TypeSet{UINT8, INT16})}},
        {{LOG}, 1, likeInput, {takes(0, floatTypes | complex)}},
        {{LOGICAL_NOT}, 1, likeInput, {takes(0, {BOOL})}},
        {{ROUND}, 1, likeInput, {takes(0, floatTypes | indexTypes), keepsType}},
        {{SIGN}, 1, likeInput, {takes(0, {INT32, FLOAT32, FLOAT64})}},
        {{SIN}, 1, likeInput, {takes(0, floatTypes)}},
        {{SQUARE}, 1, likeInput, {takes(0, numberTypes | complex)}},
        {{LOGICAL_AND, LOGICAL_OR}, 2, likeInput, {takes(0, {BOOL}), takes(1, {BOOL})}},
        {.opcodes = {ADD, DIV, MUL}, .inputs = 2, .shape = dynamicBroadcast, .scalars = inferred},
        {{SUB}, 2, staticBroadcast},
        {{EQUAL}, 2, staticBroadcast, {alike(0, 1)}, boolean},
        {{GREATER, GREATER_EQUAL, LESS_EQUAL, NOT_EQUAL},
         2,
         staticBroadcast,
         {alike(0, 1), gives(BOOL)},
         boolean},
        {{LESS},
         2,
         staticBroadcast,
         {takes(0, numberTypes | TypeSet{INT8}), alike(0, 1), gives(BOOL)},
         boolean},
        {{FLOOR_DIV}, 2, staticBroadcast, {alike(0, 1), keepsType}},
        {{FLOOR_MOD}, 2, staticBroadcast, {alike(0, 1)}},
        {{MAXIMUM, MINIMUM}, 2, staticBroadcast, {takes(0, numberTypes), alike(0, 1), keepsType}},
        {{SQUARED_DIFFERENCE}, 2, staticBroadcast, {takes(0, numberTypes | complex), alike(0, 1), keepsType}},
        {{POW},
         2,
         staticBroadcast,
         {},
         sharedType(thrown, "Different datatype for x and y are not supported")},
        {{PRELU},
         2,
         staticBroadcast,
         {},
         sharedType(thrown, "Different datatype for input and alpha are not supported")},
        {{ADD_N}, {1, many}, addN, {}, sharedType(thrown, "ADD_N dtype not same as the first input")},
        {{SELECT},
         3,
         select,
         {takes(0, {BOOL})},
         sharedType(asserted, "luci::dtype_get(node->t()) == luci::dtype_get(node->e())", 1)},
        {{SELECT_V2}, 3, staticBroadcast, {takes(0, {BOOL}), alike(1, 2)}, typeOf(1)},
    };
}

std::vector<Rule> layerRules() {
    using namespace shapes;
    return {
        {{AVERAGE_POOL_2D, L2_POOL_2D, MAX_POOL_2D}, 1, pool},
        {{CONV_2D}, 3, convolution},
        {{DEPTHWISE_CONV_2D},
         {2, 3},
         depthwiseConvolution,
         {hasRank(0, 4, 4), hasRank(1, 4, 4), testDepthwise}},
        {{TRANSPOSE_CONV},
         {3, 4},
         transposeConvolution,
         {hasRank(2, 4, 4), hasRank(1, 4, 4), testTransposeConv, assumesOneOutput},
         typeOf(2),
         {0, many}},
        {.opcodes = {FULLY_CONNECTED},
         .inputs = 3,
         .shape = fullyConnected,
         .tests = {testFullyConnected},
         .scalars = inferred},
        {.opcodes = {BATCH_MATMUL}, .inputs = 2, .shape = batchMatMul, .scalars = inferred},
        {{BCQ_FULLY_CONNECTED}, 5, bcqFullyConnected, {}, typed({FLOAT32})},
        {{BCQ_GATHER}, 4, bcqGather, {}, typed({FLOAT32})},
        {{RMS_NORM, CUMSUM}, 2, likeInput},
        {{INSTANCE_NORM, ROPE}, 3, likeInput},
        {{GRU}, 6, gru},
        {{SVDF}, {4, 5}, svdf, {assumesOneOutput}, {}, {0, many}},
        {{UNIDIRECTIONAL_SEQUENCE_LSTM}, 24, lstm},
        {{BIDIRECTIONAL_SEQUENCE_LSTM}, 48, missingRule, {}, {}, 2, Scalars::Tested},
        {{RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR}, 2, resize},
        {{MEAN, SUM}, 2, reduction},
        {{REDUCE_MAX, REDUCE_MIN, REDUCE_PROD}, 2, reduction, {takes(1, indexTypes)}},
        {{REDUCE_ANY}, 2, reduction, {takes(0, {BOOL}), gives(BOOL), takes(1, indexTypes)}},
        {{ARG_MAX, ARG_MIN}, 2, argExtreme, {}, typeFromOption("output_type")},
        {{SEGMENT_SUM}, 2, segmentSum, {takes(1, indexTypes), keepsType}},
        {{TOPK_V2}, 2, topK, {takes(1, {INT32})}, topKTypes, 2},
        {{UNIQUE}, 1, unique, {}, typeFromOption("idx_out_type"), 2, Scalars::Tested},
        {{NON_MAX_SUPPRESSION_V4},
         5,
         suppression,
         {testSuppression, takes(2, {INT32}), takes(3, {FLOAT32}), takes(4, {FLOAT32})},
         typed({INT32, INT32}),
         2},
        {{NON_MAX_SUPPRESSION_V5},
         6,
         suppression,
         {testSuppression, takes(2, {INT32}), takes(3, {FLOAT32}), takes(4, {FLOAT32}), takes(5, {FLOAT32})},
         typed({INT32, FLOAT32, INT32}),
         3},
        {{CUSTOM}, {0, many}, nullptr, {testCustom}, declaredType, {0, many}},
        {{IF}, {2, many}, ifShapes, {testIf}, ifTypes, {1, many}, inferred, compareBranches},
        {{WHILE}, {0, many}, whileShapes, {testWhile}, whileTypes, {0, many}, Scalars::Trusted, compareLoop},
    };
}

std::vector<Rule> movementRules() {
    using namespace shapes;
    const std::vector<Step> blockTests{takes(1, indexTypes), takes(2, indexTypes), hasRank(0, 3, 4),
                                       assumesOneOutput};
    return {
        {{BATCH_TO_SPACE_ND}, 3, batchToSpace, blockTests, {}, {0, many}},
        {{SPACE_TO_BATCH_ND}, 3, spaceToBatch, blockTests, {}, {0, many}},
        {{DEPTH_TO_SPACE}, 1, depthToSpace, {optionAtLeast("block_size", 2), keepsType}},
        {{SPACE_TO_DEPTH}, 1, spaceToDepth},
        {{BROADCAST_TO}, 2, broadcastTo},
        {{CONCATENATION},
         {1, many},
         concatenation,
         {},
         sharedType(asserted, "luci::dtype_get(node->values(i - 1)) == luci::dtype_get(node->values(i))"),
         1,
         inferred},
        {{PACK},
         {1, many},
         pack,
         {testPack},
         sharedType(asserted, "first_value_type == luci::dtype_get(node->values(i))")},
        {{UNPACK}, 1, unpack, {outputsCountedBy("num"), testUnpack}, {}, {0, many}, Scalars::Tested},
        {{SPLIT}, 2, split, {outputsCountedBy("num_splits")}, typeOf(1), {0, many}},
        {{SPLIT_V}, 3, splitV, {outputsCountedBy("num_splits")}, {}, {0, many}},
        {{EXPAND_DIMS}, 2, expandDims, {takes(1, {INT32})}},
        {{SQUEEZE}, 1, squeeze, {testSqueeze}},
        {.opcodes = {RESHAPE},
         .inputs = {1, 2},
         .shape = reshape,
         .tests = {testReshape},
         .scalars = inferred},
        {{TRANSPOSE}, 2, transpose},
        {{TILE}, 2, tile, {takes(1, indexTypes), keepsType}},
        {.opcodes = {PAD}, .inputs = 2, .shape = pad, .scalars = inferred},
        {{PADV2}, 3, padV2},
        {{MIRROR_PAD}, 2, mirrorPad},
        {{SLICE}, 3, slice},
        {.opcodes = {STRIDED_SLICE}, .inputs = 4, .shape = stridedSlice, .scalars = inferred},
        {{REVERSE_SEQUENCE}, 2, likeInput, {takes(1, indexTypes), keepsType}},
        {{REVERSE_V2}, 2, reverse, {takes(1, indexTypes), keepsType}},
        {{GATHER}, 2, gather, {optionAtLeast("axis", -2)}},
        {{GATHER_ND}, 2, gatherNd, {takes(1, indexTypes)}},
        {{SCATTER_ND}, 3, scatterNd, {testScatter, takes(0, indexTypes)}, typeOf(1)},
        {{SPARSE_TO_DENSE}, 4, sparseToDense, {}, typeOf(2)},
        {{ONE_HOT},
         4,
         oneHot,
         {testOneHot, hasRank(1, 0, 0), hasRank(2, 0, 0), hasRank(3, 0, 0), alike(2, 3)},
         typeOf(2)},
        {{WHERE}, 1, nullptr, {takes(0, {BOOL}), gives(INT64)}, typed({INT64})},
        {{FILL}, 2, fill, {}, typeOf(1)},
        {.opcodes = {RANGE}, .inputs = 3, .shape = range, .scalars = inferred},
        {{MATRIX_DIAG}, 1, matrixDiag, {keepsType}},
        {{MATRIX_SET_DIAG}, 2, matrixSetDiag, {keepsType}},
        {{SHAPE}, 1, shapeVector, {}, typeFromOption("out_type")},
        {{RANK}, 1, scalar, {}, typed({INT32})},
    };
}

std::unordered_map<Opcode, Rule> rulesByOpcode() {
    std::unordered_map<Opcode, Rule> rules;
    for (const std::vector<Rule>& group : {elementWiseRules(), layerRules(), movementRules()}) {
        for (const Rule& rule : group) {
            for (const Opcode opcode : rule.opcodes) {
                rules.emplace(opcode, rule);
            }
        }
    }
    return rules;
}

} // namespace

bool readsWideOperands(Opcode opcode) {
    return std::ranges::count(std::array{PAD, PADV2, MIRROR_PAD, SLICE, SCATTER_ND, SPARSE_TO_DENSE},
                              opcode) != 0;
}

const Rule* ruleFor(Opcode opcode) {
    static const std::unordered_map<Opcode, Rule> rules = rulesByOpcode();
    const auto found = rules.find(opcode);
    return found == rules.end() ? nullptr : &found->second;
}

} // namespace circlet::verifier::importer
