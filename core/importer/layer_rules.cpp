// The importer's rules for operators that compute.
#include "core/importer/rules.h"

namespace circlet::verifier::importer {
namespace {

using enum TensorType;
using enum BuiltinOperator;

Shape broadcastOrFail(LuciNode& node, const Shape& a, const Shape& b, int slot) {
    std::optional<Shape> shape = broadcastShapes(a, b);
    node.demand(shape.has_value(), "Cannot produce expand_dimension of two shapes", slot,
                "shapes that broadcast");
    Shape result = std::move(shape).value_or(Shape());
    // It takes the larger of two sizes, so 0 with 1 gives 1, and a missing dimension counts as 1.
    const auto sizeAt = [](const Shape& operand, std::size_t fromEnd) {
        return fromEnd <= operand.size() ? operand[operand.size() - fromEnd] : 1;
    };
    for (std::size_t fromEnd = 1; fromEnd <= result.size(); ++fromEnd) {
        if (std::int64_t& size = result[result.size() - fromEnd]; size == 0) {
            size = std::max(sizeAt(a, fromEnd), sizeAt(b, fromEnd));
        }
    }
    return result;
}

struct Window {
    std::uint32_t size = 1;
    const char* stride = nullptr;
    const char* dilation = nullptr;
};

std::int64_t slide(LuciNode& node, std::int64_t inputSize, const Window& window, std::string_view side) {
    const std::uint32_t input = valueOf(inputSize);
    const auto stride = static_cast<std::uint32_t>(node.option(window.stride));
    const auto dilation =
        window.dilation != nullptr ? static_cast<std::uint32_t>(node.option(window.dilation)) : 1;
    const std::uint32_t span = dilation * (window.size - 1) + 1;
    const auto padding = node.options().choice<Padding>("padding");
    if (padding == Padding::SAME) {
        return (input + stride - 1) / node.divisor(stride, window.stride);
    }
    if (padding != Padding::VALID) {
        node.assumeLogged(false, "Wrong padding type", "padding", "SAME or VALID");
        return 0;
    }
    node.assumeLogged(input + stride > span, "Invalid shape", 0, side);
    return (input + stride - span) / node.divisor(stride, window.stride);
}

void slideOver(LuciNode& node, const Window& height, const Window& width, std::int64_t channels) {
    node.assume(node.dim(0, 1) != dynamicDim, "ifm_shape.dim(1).known()", 0, "a static height");
    node.assume(node.dim(0, 2) != dynamicDim, "ifm_shape.dim(2).known()", 0, "a static width");
    node.output().shape = {node.dim(0, 0),
                           slide(node, node.dim(0, 1), height, "a height that the window fits in"),
                           slide(node, node.dim(0, 2), width, "a width that the window fits in"), channels};
}

void assumeFilterRanks(LuciNode& node) {
    node.assume(node.rank(0) == 4, "ifm_shape.rank() == 4", 0, "rank 4");
    node.assume(node.rank(1) == 4, "ker_shape.rank() == 4", 1, "rank 4");
}

void slideFilter(LuciNode& node, std::int64_t channels) {
    node.assume(node.dim(1, 1) != dynamicDim && node.dim(1, 2) != dynamicDim, "", 1,
                "a static height and width");
    slideOver(node, {valueOf(node.dim(1, 1)), "stride_h", "dilation_h_factor"},
              {valueOf(node.dim(1, 2)), "stride_w", "dilation_w_factor"}, channels);
}

/// The input's shape with another last dimension.
void endWith(LuciNode& node, std::int64_t size) {
    Shape& shape = node.output().shape = node.shape(0);
    node.at(shape, node.rank(0) - 1) = size;
}

void staticBroadcast(LuciNode& node) {
    Shape shape;
    for (int slot = 0; slot < node.inputCount(); ++slot) {
        Shape operand = node.shape(slot);
        std::ranges::replace(operand, dynamicDim, 1);
        shape = slot == 0 ? std::move(operand) : broadcastOrFail(node, shape, operand, slot);
    }
    node.setShape(shape);
}

void dynamicBroadcast(LuciNode& node) {
    node.output().shape = broadcastOrFail(node, node.shape(0), node.shape(1), 1);
}

void addN(LuciNode& node) {
    for (int slot = 1; slot < node.inputCount(); ++slot) {
        node.demand(sameSizes(node.shape(slot), node.shape(0)), "ADD_N shape not same as the first input",
                    slot, "the static shape of the first input");
    }
    likeInput(node);
}

void select(LuciNode& node) {
    node.assume(sameSizes(node.shape(1), node.shape(2)),
                "t_shape == luci::shape_get(node->e()).as<loco::TensorShape>()", 2,
                "one static shape for both choices");
    if (node.rank(0) != node.rank(1)) {
        node.demand(node.rank(0) <= 1, "CircleSelect condition rank is not 0 nor 1", 0,
                    "rank 0, rank 1 or that of the choices");
        node.demand(node.rank(0) == 0 || valueOf(node.dim(0, 0)) == valueOf(node.dim(1, 0)),
                    "CircleSelect condition dim(0) should match with t.dim(0)", 0,
                    "the choices' first dimension");
    }
    node.setShape(node.shape(1));
}

void pool(LuciNode& node) {
    node.assume(node.rank(0) == 4, "ifm_shape.rank() == 4", 0, "rank 4");
    slideOver(node, {static_cast<std::uint32_t>(node.option("filter_height")), "stride_h"},
              {static_cast<std::uint32_t>(node.option("filter_width")), "stride_w"}, 0);
    node.output().shape[3] = node.dim(0, 3);
}

void convolution(LuciNode& node) {
    assumeFilterRanks(node);
    node.assume(node.rank(0) < 4 || node.rank(1) < 4 || sameSize(node.dim(0, 3), node.dim(1, 3)),
                "ifm_shape.dim(3) == ker_shape.dim(3)", 0,
                "as many channels as the filter has: it knows no groups");
    slideFilter(node, node.dim(1, 0));
}

void depthwiseConvolution(LuciNode& node) {
    assumeFilterRanks(node);
    node.assume(node.dim(1, 0) == 1, "ker_shape.dim(0).value() == 1", 1, "a first dimension of 1");
    node.assume(node.rank(0) < 4 || sizeFrom(std::int64_t{valueOf(node.dim(0, 3))} *
                                             node.option("depth_multiplier")) == valueOf(node.dim(1, 3)),
                "ifm_shape.dim(3).value() * node->depthMultiplier() == ker_shape.dim(3).value()", 0,
                "static channels that fit the filter");
    slideFilter(node, node.dim(1, 3));
}

void transposeConvolution(LuciNode& node) {
    if (node.isConstant(0)) {
        const Words sizes = node.int32Constant(0, "Only support S32 dtype");
        node.assumeLogged(node.shape(0) == Shape{4}, "Only support rank 1 with 4 entries", 0, "4 values");
        node.setShape(sizesFrom({sizes.at(0), sizes.at(1), sizes.at(2), sizes.at(3)}));
    }
}

void fullyConnected(LuciNode& node) {
    node.assumeLogged(node.rank(1) == 2, "Weights of FullyConnected should be 2", 1, "rank 2");
    const std::int64_t units = node.dim(1, 0);
    node.assumeLogged(units != dynamicDim && node.dim(1, 1) != dynamicDim,
                      "Weights of FullyConnected should be known", 1, "a static shape");
    endWith(node, units);
    if (node.options().flag("keep_num_dims")) {
        return;
    }
    const auto leading = std::span(node.shape(0)).first(node.shape(0).size() - 1);
    std::uint32_t rows = 1;
    for (const std::int64_t size : leading) {
        rows *= valueOf(size);
    }
    node.output().shape = {isStatic(leading) ? rows : dynamicDim, units};
}

void batchMatMul(LuciNode& node) {
    node.demand(node.rank(0) >= 2, "x_rank shoud be >= 2", 0, "rank 2 or more");
    node.demand(node.rank(1) >= 2, "y_rank shoud be >= 2", 1, "rank 2 or more");
    Shape x = node.shape(0);
    Shape y = node.shape(1);
    node.demand(std::ranges::count(x, 0) == 0, "x_shape should NOT have 0", 0, "at least one element");
    node.demand(std::ranges::count(y, 0) == 0, "y_shape should NOT have 0", 1, "at least one element");
    const auto takeMatrix = [&](Shape& shape, std::string_view adjoint) {
        const std::pair matrix(shape[shape.size() - 2], shape.back());
        shape.resize(shape.size() - 2);
        return node.options().flag(adjoint) ? std::pair(matrix.second, matrix.first) : matrix;
    };
    const auto left = takeMatrix(x, "adjoint_lhs");
    const auto right = takeMatrix(y, "adjoint_rhs");
    Shape& shape = node.output().shape = broadcastOrFail(node, x, y, 1);
    node.demand(left.second == right.first || left.second == dynamicDim || right.first == dynamicDim,
                "x_rhs and y_lhs should be same", 1, "as many rows as the other operand has columns");
    shape.insert(shape.end(), {left.first, right.second});
}

void bcqFullyConnected(LuciNode& node) {
    node.constant(4);
    node.assumeLogged(node.rank(0) == 2, "Input rank of BCQFullyConnected should be 2", 0, "rank 2");
    node.setShape({clusteredRows(node, 4), node.dim(0, 1)});
}

void gru(LuciNode& node) {
    node.assume(node.rank(0) > 1, "rank > 1", 0, "rank 2 or more");
    endWith(node, node.dim(5, 1));
    node.output().shape[0] = 1;
}

void svdf(LuciNode& node) {
    node.assume(node.rank(0) == 2, "ifm_shape.rank() == 2", 0, "rank 2");
    node.assume(node.rank(1) == 2, "weight_feature_shape.rank() == 2", 1, "rank 2");
    node.assume(node.rank(0) < 2 || node.rank(1) < 2 || sameSize(node.dim(0, 1), node.dim(1, 1)),
                "ifm_shape.dim(1) == weight_feature_shape.dim(1)", 1, "the input's static second dimension");
    const std::uint32_t filters = valueOf(node.dim(1, 0));
    const std::int64_t rank = node.divisor(sizeFrom(node.option("rank")), "rank");
    node.assume(filters % rank == 0, "num_filters % rank == 0", "rank", "a divisor of the number of filters");
    node.setShape({node.dim(0, 0), filters / rank});
}

void lstm(LuciNode& node) {
    constexpr int recurrentToOutputWeights = 8;
    endWith(node, node.dim(recurrentToOutputWeights, 1));
}

void missingRule(LuciNode& node) {
    node.abandon(Failure::Exception, "Internal Exception. CircleNodeVisitor: NYI node", {},
                 "a shape rule, which it lacks", Code::TARGET_OPERATOR);
}

void resize(LuciNode& node) {
    node.demand(node.rank(0) == 4, "Expected input to have rank 4", 0, "rank 4");
    const Words size = node.constant(1);
    if (node.type(1) != INT32) {
        node.note(Failure::Exception, "Internal Exception. Only S32 datatype is supported for size", 1,
                  "INT32");
        node.blameIndexType(1);
        throw Abandoned();
    }
    node.demand(node.rank(1) == 1, "Expected size tensor of rank 1", 1, "rank 1");
    node.demand(node.dim(1, 0) == 2, "Expected size tensor with shape [2]", 1, "2 values");
    node.setShape({node.dim(0, 0), sizeFrom(size.at(0)), sizeFrom(size.at(1)), node.dim(0, 3)});
}

void reduction(LuciNode& node) {
    const Shape& input = node.shape(0);
    std::vector<bool> reduced(input.size());
    for (const std::int64_t given : node.int32Constant(1, "Only support int 32").all()) {
        const std::optional<int> axis = normalizedAxis(given, input.size());
        node.demand(axis.has_value(), "Invalid reduction axis for REDUCER", 1, "axes of the input");
        reduced[std::size_t(axis.value_or(0))] = true;
    }
    const bool keepsDims = node.options().flag("keep_dims");
    Shape& shape = node.output().shape;
    shape.clear();
    for (std::size_t axis = 0; axis < input.size(); ++axis) {
        if (!reduced[axis] || keepsDims) {
            shape.push_back(reduced[axis] ? 1 : input[axis]);
        }
    }
}

void argExtreme(LuciNode& node) {
    const Words words = node.int32Constant(1, "Only support int32 CircleConst for CircleArgMax/CircleArgMin");
    node.demand(node.rank(1) <= 1, "Only support rank 0/1 CircleConst", 1, "rank 0 or 1");
    std::int64_t axis = words.at(0);
    const int rank = node.rank(0);
    node.assume(axis < rank, "select_axis < input_shape.rank()", 1, "an axis of the input");
    node.assume(rank > 0, "rank > 0", 0, "rank 1 or more");
    axis += axis < 0 ? rank : 0;
    Shape shape = node.shape(0);
    if (axis < 0 || axis >= rank) {
        shape.resize(std::size_t(std::max(rank - 1, 0)));
        node.at(shape, rank - 1);
    }
    shape.erase(shape.begin() + axis);
    node.setShape(shape);
}

void segmentSum(LuciNode& node) {
    node.assumeLogged(node.rank(1) == 1, "segment_ids must be 1-D tensor", 1, "rank 1");
    node.assumeLogged(node.rank(1) == 0 || valueOf(node.dim(1, 0)) == valueOf(node.dim(0, 0)),
                      "segment_ids size must be equal to the size of data's first dimension", 1,
                      "one id for each row of the input");
    const std::vector<std::int64_t> ids = node.constant(1).all();
    if (node.type(1) != INT32) {
        node.note(Failure::Crash, "SIGSEGV", 1, "INT32");
        node.blameIndexType(1);
        throw Abandoned();
    }
    if (ids.empty()) {
        node.abandon(Failure::Crash, "SIGSEGV", 1, "at least one id");
    }
    node.assumeLogged(std::ranges::is_sorted(ids), "segment_ids values should be sorted", 1,
                      "ids that never decrease");
    likeInput(node);
    node.at(node.output().shape, 0) = sizeFrom(ids.back() + 1);
}

void topK(LuciNode& node) {
    const Words k = node.constant(1);
    node.assume(k.count() == 1, "node_k->size<S32>() == 1", 1, "one value");
    endWith(node, sizeFrom(k.at(0)));
    node.output(1).shape = node.output(0).shape;
}

void unique(LuciNode& node) {
    node.assume(node.rank(0) == 1, "input_shape.rank() == 1", 0, "rank 1");
    if (!node.output(1).shape.empty()) {
        node.output(1).shape = {node.dim(0, 0)};
    }
}

void suppression(LuciNode& node) {
    const bool isKnown = node.isConstant(2) && node.constant(2).count() > 0;
    node.setShape({isKnown ? sizeFrom(node.constant(2).at(0)) : dynamicDim});
    node.output(node.outputCount() - 1).shape = {0};
}

void testCast(LuciNode& node) {
    if (node.hasOptions()) {
        node.validate(node.options().choice<TensorType>("in_data_type") == node.stored(0).type,
                      "in_data_type", "the type of the input", Code::TARGET_OPTION);
        node.validate(node.options().choice<TensorType>("out_data_type") == node.storedOutput().type,
                      "out_data_type", "the type of the output", Code::TARGET_OPTION);
    }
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

void testTransposeConv(LuciNode& node) {
    node.validate(node.stored(2).shape[3] == node.stored(1).shape[3], 2,
                  "as many channels as the filter has");
}

void topKTypes(LuciNode& node) {
    node.setType(node.type(0));
    node.output(1).type = INT32;
}

} // namespace

std::vector<Rule> elementWiseRules() {
    constexpr TypeSet floatTypes{FLOAT16, FLOAT32, FLOAT64};
    constexpr TypeSet numberTypes = floatTypes | indexTypes | TypeSet{UINT8, INT16};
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
    };
}

} // namespace circlet::verifier::importer
