// The importer's rules for operators that pad, pick or make elements.
#include "core/base/error.h"
#include "core/importer/rules.h"
#include "core/ops/geometry.h"

#include <bit>
#include <cmath>

namespace circlet::verifier::importer {
namespace {

using enum TensorType;
using enum BuiltinOperator;

using Check = void (LuciNode::*)(bool, std::string_view, Subject, std::string_view);

/// PAD throws where its two relatives assert.
void testPaddings(LuciNode& node, Check check) {
    const std::string_view pairs = "one pair for each dimension of the input";
    node.assumeLogged(indexTypes.contains(node.type(1)), "Support int 32/64 for now", 1, "INT32 or INT64");
    (node.*check)(node.rank(1) == 2, "paddings should be rank 2", 1, pairs);
    (node.*check)(node.rank(1) != 2 || node.dim(1, 1) == 2, "paddings should be [n, 2]", 1, pairs);
    (node.*check)(node.dim(1, 0) == node.rank(0), "paddings [n, 2] should have same value of input rank", 1,
                  pairs);
}

void addPaddings(LuciNode& node, bool keepsDynamic) {
    const Words paddings = node.constant(1);
    const bool wide = node.type(1) != INT32;
    Shape shape(node.shape(0).size(), dynamicDim);
    for (std::size_t axis = 0; axis < valueOf(node.dim(1, 0)); ++axis) {
        const std::int64_t input = node.dim(0, std::int64_t(axis));
        std::int64_t size = valueOf(input);
        for (const std::size_t index : {2 * axis, 2 * axis + 1}) {
            const std::int64_t padding = wide ? paddings.wideAt(index) : paddings.at(index);
            node.assumeLogged(std::in_range<std::int32_t>(padding), "paddings is over 32 bit limit", 1,
                              "32-bit values");
            size += sizeFrom(padding);
        }
        shape[axis] = keepsDynamic && input == dynamicDim ? dynamicDim : sizeFrom(size);
    }
    node.setShape(shape);
}

std::vector<std::int64_t> indexValues(LuciNode& node, int slot, std::string_view name) {
    const Words words = node.constant(slot);
    if (!indexTypes.contains(node.type(slot))) {
        node.assumeLogged(false, fmt::format("Only support int32/int64 for {}()", name), slot,
                          "INT32 or INT64");
        return {};
    }
    return words.all(node.type(slot) == INT64);
}

constexpr std::array sliceOperands{"begin", "end", "strides"};

void testSliceOperands(LuciNode& node) {
    for (int slot = 1; slot <= 3; ++slot) {
        if (node.type(slot) != INT32) {
            node.assumeLogged(
                false, fmt::format("Only support S32 for {}_node", sliceOperands[std::size_t(slot) - 1]),
                slot, "INT32");
            if (node.op().input(std::size_t(slot)).valid()) {
                node.blameIndexType(slot);
            }
        }
    }
    for (int slot = 1; slot <= 3; ++slot) {
        if (node.rank(slot) != 1) {
            node.assumeLogged(
                false, fmt::format("Only support rank 1 for {}_node", sliceOperands[std::size_t(slot) - 1]),
                slot, "rank 1");
        }
    }
    if (!node.isConstant(3)) {
        node.abandon(Failure::Exception, "Internal Exception. StridedSlice strides node is not Constant", 3,
                     "a constant", Code::TARGET_CONSTANT);
    }
}

/// Begin, end and strides, cut or filled to one length that the input can take.
std::array<std::vector<std::int64_t>, 3> sliceLists(LuciNode& node, std::size_t newAxes) {
    const std::size_t rank = node.shape(0).size();
    const std::size_t length = std::min<std::size_t>(valueOf(node.dim(1, 0)), rank + newAxes);
    std::array<std::vector<std::int64_t>, 3> lists;
    for (int slot = 1; slot <= 3; ++slot) {
        if (node.constant(slot).count() > rank) {
            node.assume(false,
                        fmt::format("{}_const->size<S32>() <= input_shape.rank()",
                                    sliceOperands[std::size_t(slot) - 1]),
                        slot, "no more values than the input has dimensions");
        }
    }
    for (int slot = 1; slot <= 3; ++slot) {
        const Words words = node.constant(slot);
        for (std::size_t index = 0; index < length; ++index) {
            lists[std::size_t(slot) - 1].push_back(words.at(index));
        }
    }
    return lists;
}

Shape gathered(LuciNode& node, Shape table, const Shape& indices, std::int64_t axis) {
    node.at(table, axis);
    table.insert(table.erase(table.begin() + axis), indices.begin(), indices.end());
    return table;
}

double rangeOperand(LuciNode& node, int slot) {
    node.assume(node.type(slot) == node.type(0), "dtype() == DT", slot, "the type of start");
    const Words words = node.constant(slot);
    return node.type(0) == INT32 ? static_cast<double>(words.at(0)) : words.realAt(0);
}

void pad(LuciNode& node) {
    testPaddings(node, &LuciNode::demand);
    if (node.isConstant(1)) {
        addPaddings(node, true);
    } else {
        node.output().shape.assign(node.shape(0).size(), dynamicDim);
    }
}

void mirrorPad(LuciNode& node) {
    node.constant(1);
    testPaddings(node, &LuciNode::assumeLogged);
    addPaddings(node, false);
}

void padV2(LuciNode& node) {
    if (node.isConstant(1)) {
        mirrorPad(node);
    }
}

void slice(LuciNode& node) {
    node.constant(1);
    node.constant(2);
    Shape begin = indexValues(node, 1, "begin");
    Shape sizes = indexValues(node, 2, "size");
    const std::string_view need = "one value for each dimension of the input";
    node.assume(begin.size() == node.shape(0).size(), "input_shape.rank() == vect_begin.size()", 1, need);
    node.assume(sizes.size() == node.shape(0).size(), "input_shape.rank() == vect_size.size()", 2, need);
    Shape& shape = node.output().shape;
    shape.clear();
    for (std::int64_t axis = 0; axis < std::int64_t(begin.size()); ++axis) {
        const std::int64_t size = node.at(sizes, axis);
        shape.push_back(
            sizeFrom(size == -1 ? valueOf(node.dim(0, axis)) - sizeFrom(node.at(begin, axis)) : size));
    }
}

void stridedSlice(LuciNode& node) {
    constexpr std::size_t largestRank = 5;
    testSliceOperands(node);
    if (!node.isConstant(1) || !node.isConstant(2)) {
        node.output().shape.assign(node.shape(0).size(), dynamicDim);
        return;
    }
    const auto mask = [&](const char* field) {
        node.assume(std::in_range<std::int16_t>(node.option(field)), "", field, "a mask of 16 bits");
        return static_cast<std::uint32_t>(node.option(field));
    };
    for (const char* field : {"begin_mask", "end_mask", "ellipsis_mask"}) {
        mask(field);
    }
    const std::uint32_t shrunk = mask("shrink_axis_mask");
    const auto newAxes = std::size_t(std::popcount(
        mask("new_axis_mask") & ((1U << std::min<std::size_t>(node.constant(1).count(), 16)) - 1)));
    auto [begin, end, strides] = sliceLists(node, newAxes);
    if (node.shape(0).size() + newAxes > largestRank) {
        node.abandon(Failure::Crash, "", 0, "rank 5 or less, new axes included");
    }
    bool hasZeroStride = false;
    for (std::size_t index = 0; index < begin.size(); ++index) {
        hasZeroStride = hasZeroStride || strides[index] == 0;
        // It never looks at which element a shrunk axis keeps.
        if ((shrunk >> index & 1U) != 0) {
            begin[index] = 0;
            strides[index] = 1;
        }
    }
    node.assumeLogged(!hasZeroStride, "stride value has to be non-zero", 3, "strides other than 0");
    Options options = node.options();
    options.set("offset", false);
    try {
        node.output().shape = stridedSliceGeometry(node.shape(0), begin, end, strides, options).output;
    } catch (const Error&) {
        node.output().shape.assign(node.shape(0).size(), 0);
    }
}

void reverse(LuciNode& node) {
    node.assumeLogged(node.rank(1) == 1, "Tensor must be 1-D", 1, "rank 1");
    likeInput(node);
}

void gather(LuciNode& node) {
    if (node.rank(0) > 0 && node.rank(1) > 0) {
        const std::int64_t axis = node.option("axis");
        node.setShape(gathered(node, node.shape(0), node.shape(1), axis < 0 ? axis + node.rank(0) : axis));
    }
}

void bcqGather(LuciNode& node) {
    constexpr std::int64_t bitsPerWord = 32;
    const Shape table{clusteredRows(node, 3), sizeFrom(valueOf(node.dim(1, 1)) * bitsPerWord)};
    node.setShape(gathered(node, table, node.shape(2), node.option("axis")));
}

void gatherNd(LuciNode& node) {
    const std::int64_t depth = node.dim(1, node.rank(1) - 1);
    node.demand(depth != dynamicDim, "Last indices dimension is unknown", 1, "a static shape");
    node.demand(depth <= node.rank(0), "Last indices dimension should be <= params rank", 1,
                "a last dimension within the rank of params");
    node.demand(isStatic(node.shape(1)), "Unknown indices dimension is unsupported", 1, "a static shape");
    const auto rest = std::span(node.shape(0)).subspan(std::size_t(depth));
    node.demand(isStatic(rest), "Unknown params dimension is unsupported", 0,
                "static sizes past the indexed ones");
    Shape& shape = node.output().shape = node.shape(1);
    shape.pop_back();
    shape.insert(shape.end(), rest.begin(), rest.end());
}

void scatterNd(LuciNode& node) {
    node.setShape(sizesFrom(indexValues(node, 2, "shape")));
}

void sparseToDense(LuciNode& node) {
    if (node.isConstant(1)) {
        node.demand(node.rank(1) == 1, "Only support rank 1 CircleConst", 1, "rank 1");
        node.demand(indexTypes.contains(node.type(1)),
                    "Output shape of SparseToDense must be either int32 or int64", 1, "INT32 or INT64");
        node.setShape(sizesFrom(indexValues(node, 1, "shape")));
    }
}

void oneHot(LuciNode& node) {
    const Words depth = node.int32Constant(1, "Only support int32 CircleConst");
    const int axis = node.option("axis") < 0 ? node.rank(0) : node.option("axis");
    insertAxis(node, axis, 0, "axis");
    node.output().shape[std::size_t(axis)] = sizeFrom(depth.at(0));
}

void broadcastTo(LuciNode& node) {
    if (node.isConstant(1)) {
        node.setShape(sizesFrom(node.int32Constant(1, "Only support int32 CircleConst").all()));
    }
}

void fill(LuciNode& node) {
    if (node.isConstant(0)) {
        Shape shape = sizesFrom(node.int32Constant(0, "Only support int32 CircleConst").all());
        node.demand(node.rank(0) == 1, "Only support rank 1 CircleConst", 0, "rank 1");
        shape.resize(std::min<std::size_t>(shape.size(), valueOf(node.dim(0, 0))));
        node.setShape(shape);
    }
}

void range(LuciNode& node) {
    node.setShape({dynamicDim});
    if (!node.isConstant(0) || !node.isConstant(1) || !node.isConstant(2)) {
        return;
    }
    if (node.type(0) != INT32 && node.type(0) != FLOAT32) {
        node.abandon(Failure::Exception, "Internal Exception. Range data type not supported", 0,
                     "FLOAT32 or INT32", Code::TARGET_TYPE);
    }
    const double start = rangeOperand(node, 0);
    const double limit = rangeOperand(node, 1);
    const double delta = rangeOperand(node, 2);
    node.demand(delta != 0, "Delta can not be zero", 2, "a step other than 0");
    const double steps = std::ceil((limit - start) / delta);
    node.assume(start >= limit ? delta < 0 || start == limit : delta > 0,
                "(start >= limit && delta < 0) || (start <= limit && delta > 0)", 2,
                "a step from start towards limit");
    constexpr double largest = 1e18;
    node.setShape({std::abs(steps) < largest ? sizeFrom(static_cast<std::int64_t>(steps)) : 0});
}

void matrixDiag(LuciNode& node) {
    likeInput(node);
    node.output().shape.push_back(node.dim(0, node.rank(0) - 1));
}

void matrixSetDiag(LuciNode& node) {
    const int rank = node.rank(1);
    node.assumeLogged(rank == node.rank(0) - 1, "diagonal rank = input rank - 1", 1,
                      "one dimension fewer than the input");
    for (int axis = 0; axis + 1 < std::min(rank, node.rank(0) + 1); ++axis) {
        node.assumeLogged(sameSize(node.dim(1, axis), node.dim(0, axis)), "diagonal dims = input dims", 1,
                          "the static leading dimensions of the input");
    }
    const std::int64_t length = std::min(valueOf(node.dim(0, rank - 1)), valueOf(node.dim(0, rank)));
    node.assumeLogged(length == node.dim(1, rank - 1), "Max diag len error", 1,
                      "the length of the input's diagonal");
    likeInput(node);
}

void testOneHot(LuciNode& node) {
    const std::int64_t axis = node.option("axis");
    node.validate(axis >= -1 && axis <= std::int64_t(node.stored(0).shape.size()), "axis",
                  "-1, or 0 to the rank of the indices", Code::TARGET_OPTION);
}

void testScatter(LuciNode& node) {
    const int wide = node.stored(0).type == INT64 ? 0 : 2;
    node.validate(node.stored(0).type == node.stored(2).type, wide, "one type for indices and shape",
                  node.stored(wide).type == INT64 ? Code::TARGET_INDEX_TYPE : Code::TARGET_TYPE);
}

} // namespace

std::vector<Rule> indexRules() {
    return {
        {{BCQ_GATHER}, 4, bcqGather, {}, typed({FLOAT32})},
        {{BROADCAST_TO}, 2, broadcastTo},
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
    };
}

} // namespace circlet::verifier::importer
