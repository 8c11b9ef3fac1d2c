// The importer's rules for operators that rearrange a tensor.
#include "core/importer/rules.h"

namespace circlet::verifier::importer {
namespace {

using enum TensorType;
using enum BuiltinOperator;

/// What BATCH_TO_SPACE_ND and SPACE_TO_BATCH_ND share: a block shape, and margins that are crops or paddings.
std::pair<Words, Words> blockAndMargins(LuciNode& node, std::string_view margins) {
    Words block = node.int32Constant(1, "Only support int32 block_shape");
    Words edges = node.int32Constant(2, fmt::format("Only support int32 {}", margins));
    const std::int64_t spatial = node.rank(0) - 2;
    const auto assumeMargins = [&](bool holds, std::string_view test) {
        node.assume(holds, fmt::format("const_{}_shape.{}", margins, test), 2,
                    "one pair for each dimension between the batch and the channels");
    };
    node.assume(node.rank(0) == 3 || node.rank(0) == 4, "input_shape.rank() == 3 || input_shape.rank() == 4",
                0, "rank 3 or 4");
    node.assume(node.rank(1) == 1, "const_block_shape_shape.rank() == 1", 1, "rank 1");
    assumeMargins(node.rank(2) == 2, "rank() == 2");
    node.assume(node.rank(1) != 1 || node.dim(1, 0) == spatial,
                "const_block_shape_shape.dim(0) == input_spatial_dim", 1,
                "one value for each dimension between the batch and the channels");
    assumeMargins(node.rank(2) != 2 || node.dim(2, 0) == spatial, "dim(0) == input_spatial_dim");
    assumeMargins(node.rank(2) != 2 || node.dim(2, 1) == 2, "dim(1) == 2");
    return {std::move(block), std::move(edges)};
}

std::int64_t signedSize(LuciNode& node, std::int64_t axis) {
    return static_cast<std::int32_t>(valueOf(node.dim(0, axis)));
}

std::int64_t depthBlock(LuciNode& node) {
    node.assumeLogged(node.rank(0) == 4, "Only input rank 4 is supported", 0, "rank 4");
    node.dim(0, 3);
    node.demand(node.option("block_size") >= 2, "Block size must be >= 2", "block_size", "2 or more");
    return node.option("block_size");
}

std::int64_t splitAxis(LuciNode& node, int axisSlot, int inputSlot) {
    const Words words = node.int32Constant(axisSlot, "Only support int32 for split_dim");
    node.assume(words.count() == 1, "split_dim->size<S32>() == 1", axisSlot, "one value");
    return words.at(0) + (words.at(0) < 0 ? node.rank(inputSlot) : 0);
}

/// A release build goes on with scalars if the input is not.
bool assumeConstant(LuciNode& node, int slot) {
    if (!node.isConstant(slot)) {
        node.note(Failure::Assertion, assertionMessage("_domain == Domain::Tensor"), slot, "a constant",
                  Code::TARGET_CONSTANT);
        node.setShape({});
    }
    return node.isConstant(slot);
}

void joinDimensions(LuciNode& node, int slot, std::int64_t axis, Shape& shape) {
    const Shape& input = node.shape(slot);
    node.demand(input.size() == shape.size(), "Input has incompatible shape:", slot,
                "the rank of the first input");
    for (std::size_t at = 0; at < shape.size(); ++at) {
        const bool bothStatic = shape[at] != dynamicDim && input[at] != dynamicDim;
        if (std::int64_t(at) == axis) {
            shape[at] = bothStatic ? sizeFrom(shape[at] + input[at]) : dynamicDim;
        } else {
            node.demand(!bothStatic || shape[at] == input[at], "Input has incompatible shape.:", slot,
                        "the sizes of the first input, apart from the axis");
            shape[at] = std::max(shape[at], input[at]);
        }
    }
}

/// The entries that RESHAPE is given, or nothing if they are computed.
std::optional<std::vector<std::int64_t>> reshapeEntries(LuciNode& node) {
    if (node.inputCount() == 2 && !node.isUndefined(1)) {
        return node.isConstant(1)
                   ? std::optional(node.int32Constant(1, "Only support int32 CircleConst").all())
                   : std::nullopt;
    }
    if (!node.hasOptions()) {
        node.assume(false, "shape_node->rank() == 1", {}, "a shape input or a ReshapeOptions table");
        Shape none;
        node.at(none, 0);
    }
    return node.options().integers("new_shape");
}

void fillWildcard(LuciNode& node, Shape& shape) {
    std::uint32_t elements = 1;
    std::uint32_t product = 1;
    for (const std::int64_t size : node.shape(0)) {
        elements *= valueOf(size);
    }
    for (const std::int64_t size : shape) {
        product *= size == dynamicDim ? 1 : valueOf(size);
    }
    node.assumeLogged(std::ranges::count(shape, dynamicDim) <= 1, "More than one unknown dimension", {},
                      "at most one -1");
    if (const auto wildcard = std::find(shape.rbegin(), shape.rend(), dynamicDim); wildcard != shape.rend()) {
        node.demand(elements % node.divisor(product, {}) == 0,
                    "Reshape Op cannot infer unknown dimension from inputs.", 0,
                    "a number of elements that the new shape divides");
        *wildcard = elements / product;
    }
}

void batchToSpace(LuciNode& node) {
    const auto operands = blockAndMargins(node, "crops");
    Shape shape = node.shape(0);
    std::int64_t batch = signedSize(node, 0);
    for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
        const std::int64_t block = operands.first.at(axis);
        shape[axis + 1] = sizeFrom(signedSize(node, std::int64_t(axis) + 1) * block -
                                   operands.second.at(2 * axis) - operands.second.at(2 * axis + 1));
        node.assume(batch % node.divisor(block, 1) == 0,
                    "output_batch_size % const_block_shape->at<S32>(dim) == 0", 1,
                    "a product that divides the batch");
        batch /= block;
    }
    shape[0] = sizeFrom(batch);
    node.setShape(shape);
}

void spaceToBatch(LuciNode& node) {
    const auto operands = blockAndMargins(node, "paddings");
    for (const std::int64_t block : operands.first.all()) {
        node.demand(block >= 1, "All values of block_shape >= 1", 1, "values of 1 or more");
    }
    Shape shape = node.shape(0);
    std::uint32_t batch = valueOf(node.dim(0, 0));
    for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) {
        const std::int64_t block = node.divisor(operands.first.at(axis), 1);
        const std::int64_t padded = signedSize(node, std::int64_t(axis) + 1) + operands.second.at(2 * axis) +
                                    operands.second.at(2 * axis + 1);
        node.assume(padded % block == 0, "dim_size % const_block_shape->at<S32>(dim) == 0", 1,
                    "values that divide the padded sizes");
        shape[axis + 1] = sizeFrom(padded / block);
        batch *= static_cast<std::uint32_t>(block);
    }
    shape[0] = batch;
    node.setShape(shape);
}

void depthToSpace(LuciNode& node) {
    const std::int64_t block = depthBlock(node);
    node.demand(signedSize(node, 3) % (block * block) == 0,
                "The input tensor's depth must be divisible by block_size^2", 0,
                "channels that the square of block_size divides");
    node.setShape(sizesFrom({signedSize(node, 0), signedSize(node, 1) * block, signedSize(node, 2) * block,
                             signedSize(node, 3) / (block * block)}));
}

void spaceToDepth(LuciNode& node) {
    const std::int64_t block = depthBlock(node);
    node.demand(signedSize(node, 1) % block == 0 && signedSize(node, 2) % block == 0,
                "The input tensor's height and width must be divisible by block_size", 0,
                "a height and width that block_size divides");
    node.setShape(sizesFrom({signedSize(node, 0), signedSize(node, 1) / block, signedSize(node, 2) / block,
                             signedSize(node, 3) * sizeFrom(block * block)}));
}

void concatenation(LuciNode& node) {
    const std::int64_t axis = node.option("axis") + (node.option("axis") < 0 ? node.rank(0) : 0);
    node.assume(axis >= 0, "0 <= axis", "axis", "an axis of the first input");
    node.assume(axis < node.rank(0), "first_shape.rank() > static_cast<uint32_t>(axis)", "axis",
                "an axis of the first input");
    Shape& shape = node.output().shape = node.shape(0);
    for (int slot = 1; slot < node.inputCount(); ++slot) {
        joinDimensions(node, slot, axis, shape);
    }
}

void pack(LuciNode& node) {
    for (int slot = 1; slot < node.inputCount(); ++slot) {
        node.assumeLogged(sameSizes(node.shape(slot), node.shape(0)), "All inputs must have the same shape",
                          slot, "the static shape of the first input");
    }
    const std::int64_t axis = node.option("axis");
    insertAxis(node, axis < 0 ? axis + node.rank(0) + 1 : axis, node.inputCount(), "axis");
}

void unpack(LuciNode& node) {
    if (node.rank(0) == 0) {
        // It falls back on the operator's own shape, which one with several outputs does not have.
        node.setShape({});
        return;
    }
    const std::int64_t axis = node.option("axis") + (node.option("axis") < 0 ? node.rank(0) : 0);
    node.assumeLogged(axis >= 0 && axis < node.rank(0), "Axis is out of range", "axis",
                      "an axis of the input");
    if (axis < 0 || axis >= node.rank(0)) {
        node.dim(0, node.rank(0));
    }
    node.assumeLogged(signedSize(node, axis) == node.option("num"), "num, axis maybe incorrect", 0,
                      "a static size along the axis that equals num");
    Shape shape = node.shape(0);
    shape.erase(shape.begin() + axis);
    node.setShape(shape);
}

void split(LuciNode& node) {
    if (!assumeConstant(node, 0)) {
        return;
    }
    Shape shape = node.shape(1);
    std::int64_t& size = node.at(shape, splitAxis(node, 0, 1));
    node.assume(valueOf(size) % std::int64_t{node.outputCount()} == 0,
                "split_dim_value % split->num_split() == 0", 1,
                "a size along the axis that num_splits divides");
    size = valueOf(size) / std::int64_t{node.outputCount()};
    node.setShape(shape);
}

void splitV(LuciNode& node) {
    if (!assumeConstant(node, 1)) {
        return;
    }
    const Words sizes = node.int32Constant(1, "Only support int32 for size_splits");
    if (!assumeConstant(node, 2)) {
        return;
    }
    const std::int64_t axis = splitAxis(node, 2, 0);
    node.assume(sizes.count() == std::size_t(node.outputCount()), "size_splits_count == split->num_split()",
                1, "one size for each output");
    std::int64_t total = 0;
    for (const std::int64_t size : sizes.all()) {
        node.assume(size >= -1, "size >= -1", 1, "sizes of -1 or more");
        total += size == -1 ? 0 : size;
    }
    node.demand(std::ranges::count(sizes.all(), -1) <= 1,
                "CircleSplitV size_splits has more than two -1 values", 1, "at most one -1");
    const std::int64_t whole = valueOf(node.dim(0, axis));
    node.assume(total <= whole, "size_splits_sum <= input_size", 1,
                "sizes that fit in the input's static size");
    node.setShape(node.shape(0));
    for (int slot = 0; slot < node.outputCount(); ++slot) {
        const std::int64_t size = sizes.at(std::size_t(slot));
        node.output(slot).shape[std::size_t(axis)] = sizeFrom(size == -1 ? whole - total : size);
    }
}

void expandDims(LuciNode& node) {
    const int rank = node.rank(0);
    if (rank == 0) {
        return;
    }
    const Words words = node.constant(1);
    node.demand(node.rank(1) <= 1, "Non-scalar axis in OP", 1, "rank 0 or 1");
    const std::int64_t axis = std::int64_t{words.at(0)} + (words.at(0) < 0 ? rank + 1 : 0);
    insertAxis(node, axis, 1, 1, "Axis has to be between [-(D+1), D], where D is rank of input.");
}

void squeeze(LuciNode& node) {
    Shape shape = node.shape(0);
    const std::vector<std::int64_t>& axes = node.options().integers("squeeze_dims");
    constexpr std::int64_t removed = -2;
    for (const std::int64_t given : axes) {
        const auto axis = std::size_t(normalizedAxis(given, shape.size()).value_or(node.rank(0)));
        node.demand(axis < shape.size() && (shape[axis] == 1 || shape[axis] < 0),
                    "invalid dimention specified to Squeeze", "squeeze_dims", "dimensions of size 1");
        shape[axis] = removed;
    }
    std::erase(shape, axes.empty() ? 1 : removed);
    node.setShape(shape);
}

void reshape(LuciNode& node) {
    constexpr std::uint32_t largestRank = 4096;
    const auto entries = reshapeEntries(node);
    if (!entries) {
        node.assume(node.rank(1) == 1, "shape_node->rank() == 1", 1, "rank 1");
        node.output().shape.assign(std::min(valueOf(node.dim(1, 0)), largestRank), dynamicDim);
        return;
    }
    Shape& shape = node.output().shape = *entries;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 0) {
            node.demand(axis < node.shape(0).size(), "Check Reshape shape with 0", {},
                        "a dimension of the input for each 0 in the new shape");
            shape[axis] = node.shape(0)[axis];
            node.assumeLogged(shape[axis] != 0, "Reshape infer shape is invalid.", 0, "at least one element");
        }
        shape[axis] = std::max(shape[axis], dynamicDim);
    }
    if (isStatic(node.shape(0))) {
        fillWildcard(node, shape);
    }
}

void transpose(LuciNode& node) {
    const Words permutation = node.constant(1);
    if (node.type(1) != INT32) {
        node.assume(false, "perm_node->dtype() == loco::DataType::S32", 1, "INT32");
        node.blameIndexType(1);
    }
    Shape& shape = node.output().shape = node.shape(0);
    node.assume(permutation.count() == shape.size(),
                "input_shape.rank() == perm_node->template size<loco::DataType::S32>()", 1,
                "one value for each dimension of the input");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        shape[axis] = node.dim(0, permutation.at(axis));
    }
}

void tile(LuciNode& node) {
    const Words multiples = node.int32Constant(1, "Only support int32 multiples");
    node.assumeLogged(node.rank(1) == 1, "multiples should be rank 1", 1, "rank 1");
    const std::uint32_t count = valueOf(node.dim(1, 0));
    node.assumeLogged(count == node.shape(0).size(), "length of multiples should be the same with input rank",
                      1, "one value for each dimension of the input");
    Shape shape(node.shape(0).size(), dynamicDim);
    for (std::uint32_t axis = 0; axis < count; ++axis) {
        const std::uint32_t size = valueOf(node.dim(0, axis));
        shape[axis] = sizeFrom(std::int64_t{size} * multiples.at(axis));
    }
    node.setShape(shape);
}

void scalar(LuciNode& node) {
    node.setShape({});
}

void shapeVector(LuciNode& node) {
    node.setShape({node.rank(0)});
}

Step outputsCountedBy(const char* field) {
    return [=](LuciNode& node) {
        node.validate(node.option(field) == node.outputCount(), field, "the number of outputs",
                      Code::TARGET_OPTION);
    };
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

void testSqueeze(LuciNode& node) {
    if (!node.hasOptions()) {
        node.note(Failure::Assertion, assertionMessage("options"), {}, "its SqueezeOptions table",
                  Code::TARGET_OPTIONS_TABLE);
    }
}

void testUnpack(LuciNode& node) {
    const auto rank = std::int64_t(node.stored(0).shape.size());
    const std::int64_t axis = node.option("axis");
    node.validate(rank == 0 || (axis >= -rank && axis < rank), "axis", "an axis of the input",
                  Code::TARGET_OPTION);
}

} // namespace

std::vector<Rule> layoutRules() {
    const std::vector<Step> blockTests{takes(1, indexTypes), takes(2, indexTypes), hasRank(0, 3, 4),
                                       assumesOneOutput};
    return {
        {{BATCH_TO_SPACE_ND}, 3, batchToSpace, blockTests, {}, {0, many}},
        {{SPACE_TO_BATCH_ND}, 3, spaceToBatch, blockTests, {}, {0, many}},
        {{DEPTH_TO_SPACE}, 1, depthToSpace, {optionAtLeast("block_size", 2), keepsType}},
        {{SPACE_TO_DEPTH}, 1, spaceToDepth},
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
        {{SHAPE}, 1, shapeVector, {}, typeFromOption("out_type")},
        {{RANK}, 1, scalar, {}, typed({INT32})},
    };
}

} // namespace circlet::verifier::importer
