#include "core/ops/rules/common.h"

namespace circlet::ops {
namespace {

/// Quantised products may keep more bits than their inputs had.
void allowWiderOutput(RuleCall& call) {
    if (call.hasType(0, narrowIntegerTypes)) {
        const std::optional<TensorType> own = call.in(0).type;
        call.chooseType({TensorType::INT8, TensorType::UINT8, TensorType::INT16}, own);
    }
}

void fullyConnectedRule(RuleCall& call) {
    allowWiderOutput(call);
    const std::int64_t units = call.dim(1, 0);
    const std::int64_t depth = call.dim(1, 1);
    const bool keepsDimensions = call.flag("keep_num_dims");
    if (keepsDimensions) {
        call.requireDim(1, 1, call.dim(0, -1), "the last dimension of input");
    } else if (!mayDivide(depth, call.count(0))) {
        call.rejectShape(1, "dimension 1 must divide the {} elements of input ({}) into rows", call.count(0),
                         formatShape(call.shape(0)));
    }
    using WeightsFormat = FullyConnectedOptionsWeightsFormat;
    if (call.options().choice<WeightsFormat>("weights_format") == WeightsFormat::SHUFFLED16x1FLOAT32 &&
        !mayDivide(16, units)) {
        call.rejectShape(1, "in the format SHUFFLED16x1FLOAT32, dimension 0 must be a multiple of 16");
    }
    checkWeighted(call);
    Shape output = keepsDimensions ? call.shape(0) : Shape{over(call.count(0), depth), units};
    output.back() = units;
    call.setShape(std::move(output));
}

void checkMatMulTypes(RuleCall& call) {
    const auto& x = call.in(0).type;
    const auto& y = call.in(1).type;
    const bool narrowerWeights = call.hasType(0, realTypes) && call.hasType(1, quantizedTypes | blockTypes);
    if (x && y && x != y && !narrowerWeights && !call.failed()) {
        call.reportTypeMismatch(1, *x, 0, "the type of x");
    }
    if (call.hasType(0, {TensorType::INT8})) {
        call.chooseType(int32Type, x);
    }
}

void batchMatMulRule(RuleCall& call) {
    checkMatMulTypes(call);
    const int rows = call.flag("adjoint_lhs") ? -1 : -2;
    const int columns = call.flag("adjoint_rhs") ? -2 : -1;
    const auto other = [](int axis) { return -3 - axis; };
    call.requireDim(1, other(columns), call.dim(0, other(rows)),
                    "the size of x along which products are summed");
    const auto xBatch = std::span(call.shape(0)).first(call.rank(0) - 2);
    const auto yBatch = std::span(call.shape(1)).first(call.rank(1) - 2);
    std::optional<Shape> output = broadcastShapes(xBatch, yBatch);
    if (!output) {
        call.rejectShape(1, "its leading dimensions must broadcast with {}, those of x", formatShape(xBatch));
    }
    output->push_back(call.dim(0, rows));
    output->push_back(call.dim(1, columns));
    call.setShape(std::move(*output));
}

void bcqFullyConnectedRule(RuleCall& call) {
    call.requireDim(4, 1, 2, "bits and rows for each cluster");
    if (differ(call.option("weights_hidden_size"), call.dim(0, 0))) {
        call.correctOption("weights_hidden_size", call.dim(0, 0), "dimension 0 of input");
    }
    const std::int64_t rows = clusterRows(call, 4);
    call.requireCount(3, rows, "one for each row of the weights");
    call.setShape({rows, call.dim(0, 1)});
}

void attentionRule(RuleCall& call) {
    const std::int64_t width = call.dim(0, -1);
    for (Slot slot = 1; slot <= 4; ++slot) {
        call.requireShape(slot, {width, width}, "square in the last dimension of input");
    }
    call.requireDim(5, -1, call.dim(8, 3), "the head size of key_cache");
    call.requireDim(6, -1, call.dim(8, 3), "the head size of key_cache");
    if (differ(times(call.dim(8, 2), call.dim(8, 3)), width)) {
        call.rejectShape(8, "heads times head size must be {}, the last dimension of input", width);
    }
    call.requireSingle(10);
    sameShape(call);
    call.requireShape(9, call.shape(8), "the shape of key_cache");
}

void ropeRule(RuleCall& call) {
    if (!mayDivide(2, call.dim(0, -1))) {
        call.rejectShape(0, "its last dimension must be even, since values are rotated in pairs");
    }
    call.requireDim(1, -1, call.dim(0, -1), "the last dimension of input");
    call.requireDim(2, -1, call.dim(0, -1), "the last dimension of input");
    sameShape(call);
}

Cost fullyConnectedCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(1, 1)});
}

Cost batchMatMulCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(0, call.flag("adjoint_lhs") ? -2 : -1)});
}

Cost bcqCost(const RuleCall& call) {
    return productCost({outputWork(call), call.dim(0, 0)});
}

/// Four projections, and two products with the whole cache.
Cost attentionCost(const RuleCall& call) {
    return productCost({2, inputWork(call), 2 * either(call.dim(0, -1), 1) + either(call.dim(8, 1), 1)});
}

Cost ropeCost(const RuleCall& call) {
    return arithmeticCost({outputWork(call), 3});
}

} // namespace

void defineMatrixProducts(Registry& registry) {
    registry.begin(Family::Matrix);
    registry
        .add(Opcode::FULLY_CONNECTED,
             "Multiplies each row of the input by the transposed weights [units, depth], adds the "
             "bias and applies the fused activation. The input is read as rows of depth values and "
             "the output is [rows, units], unless keep_num_dims keeps the leading dimensions.")
        .inputs({data("input", realTypes).minRank(1), weights("weights").holds(content::identity).rank(2),
                 bias().optional()})
        .rule(fullyConnectedRule)
        .cost(fullyConnectedCost)
        .weightAxis(0)
        .traits({Trait::FusesActivation})
        .resizes(resize::linkFullyConnected, resize::adaptFullyConnected);
    registry
        .add(Opcode::BATCH_MATMUL,
             "Multiplies the matrices in the last two dimensions of x and y; the dimensions before "
             "them broadcast. adjoint_lhs and adjoint_rhs transpose a matrix first.")
        .inputs({data("x", numberTypes).minRank(2),
                 operand("y", numberTypes | blockTypes).minRank(2).holds(content::identity)})
        .rule(batchMatMulRule)
        .cost(batchMatMulCost)
        .staysFloat(uint8Type)
        .resizes(resize::linkMatrixProduct, resize::adaptMatrixProduct);
    registry
        .add(Opcode::BCQ_FULLY_CONNECTED,
             "A matrix product whose weights are binary-coded: each row is a sum of a few scaled "
             "vectors of +1 and -1. Input [depth, columns] and output [rows, columns] are both "
             "transposed compared with FULLY_CONNECTED.")
        .inputs({data("input", floatTypes).rank(2), weights("weights_scales", floatTypes),
                 weights("weights_binary", int32Type).rank(2), bias().optional(),
                 structure("weights_clusters").rank(2).constant()})
        .rule(bcqFullyConnectedRule)
        .cost(bcqCost)
        .resizes(resize::linkSameShape, resize::checkWeightsStillFit);
    registry
        .add(Opcode::ATTENTION,
             "One decoding step of self-attention: it projects a token to query, key and value, "
             "rotates the first two, writes key and value into the caches at the given position, "
             "attends over the caches under an additive mask and projects the result.")
        .inputs({data("input", floatTypes).rank(3), weights("query_weights").rank(2),
                 weights("key_weights").rank(2), weights("value_weights").rank(2),
                 weights("output_weights").rank(2), data("cos", floatTypes).minRank(1),
                 data("sin", floatTypes).minRank(1), data("mask", floatTypes), state("key_cache").rank(4),
                 state("value_cache").rank(4), indices("position")})
        .traits({Trait::SideEffects})
        .rule(attentionRule)
        .cost(attentionCost)
        .resizes(resize::linkSameShape, resize::checkWeightsStillFit);
    registry
        .add(Opcode::ROPE,
             "Rotary position embedding: it rotates pairs of values in the last dimension by the "
             "angles whose sines and cosines the tables hold. GPT_NEOX pairs the two halves and "
             "GPT_J pairs neighbours.")
        .inputs({data("input", realTypes).rank(4), data("sin_table", realTypes).rank(4),
                 data("cos_table", realTypes).rank(4)})
        .rule(ropeRule)
        .cost(ropeCost)
        .staysFloat();
}

} // namespace circlet::ops
