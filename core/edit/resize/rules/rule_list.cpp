#include "core/base/error.h"
#include "core/edit/resize/rules/adapters.h"

#include <algorithm>
#include <array>

namespace circlet::resize {
namespace {

/// For an operator with no rule of its own, whose constants may hold the old size.
void doubtConstants(Site& site) {
    if (std::ranges::none_of(site.op.inputs, [&](TensorId id) { return site.changed(id); })) {
        return;
    }
    for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
        const Operand* operand = site.definition.input(slot);
        if (operand != nullptr && operand->isIndex() && site.model.isConstant(site.op.inputs[slot])) {
            site.assume(fmt::format("{}=same", operand->name),
                        fmt::format("keeps its constant {}, whatever the size", operand->name));
        }
    }
}

void refuseNewValue(Site& site) {
    if (site.changed(site.operand("value"))) {
        fail("a variable keeps its shape from one run to the next, and its first value is made for the old "
             "one");
    }
}

struct Entry {
    Opcode opcode;
    Rule rule;
};

constexpr auto entries = std::to_array<Entry>({
    {Opcode::CONV_2D, {linkConvolution, checkWeightsStillFit}},
    {Opcode::DEPTHWISE_CONV_2D, {linkConvolution, checkWeightsStillFit}},
    {Opcode::CONV_3D, {linkConvolution, checkWeightsStillFit}},
    {Opcode::TRANSPOSE_CONV, {linkConvolution, adaptTransposedConvolution}},
    {Opcode::CONV_3D_TRANSPOSE, {linkConvolution, adaptTransposedConvolution}},
    {Opcode::FULLY_CONNECTED, {linkFullyConnected, adaptFullyConnected}},
    {Opcode::BATCH_MATMUL, {linkMatrixProduct, adaptMatrixProduct}},
    {Opcode::AVERAGE_POOL_2D, {linkPooling, adaptPooling}},
    {Opcode::MAX_POOL_2D, {linkPooling, adaptPooling}},
    {Opcode::L2_POOL_2D, {linkPooling, adaptPooling}},
    {Opcode::RESIZE_BILINEAR, {linkBatchAndChannels, adaptImageResize}},
    {Opcode::RESIZE_NEAREST_NEIGHBOR, {linkBatchAndChannels, adaptImageResize}},
    {Opcode::CUMSUM, {linkSameShape}},
    {Opcode::SUM, {linkReduction, adaptReduction}},
    {Opcode::MEAN, {linkReduction, adaptReduction}},
    {Opcode::ARG_MAX, {linkReduction, adaptReduction}},
    {Opcode::ARG_MIN, {linkReduction, adaptReduction}},
    {Opcode::RESHAPE, {linkReshape, adaptReshape}},
    {Opcode::SQUEEZE, {linkSqueeze}},
    {Opcode::EXPAND_DIMS, {linkExpandDims}},
    {Opcode::SHAPE, {linkNothing}},
    {Opcode::CONCATENATION, {linkConcatenation}},
    {Opcode::PACK, {linkPack}},
    {Opcode::UNPACK, {linkUnpack}},
    {Opcode::SPLIT, {linkSplit}},
    {Opcode::SPLIT_V, {linkSplit, adaptSplit}},
    {Opcode::TRANSPOSE, {linkTranspose}},
    {Opcode::PAD, {linkPad, adaptPad}},
    {Opcode::PADV2, {linkPad, adaptPad}},
    {Opcode::MIRROR_PAD, {linkPad, adaptPad}},
    {Opcode::DILATE, {linkPad}},
    {Opcode::SPACE_TO_BATCH_ND, {linkNothing, adaptSpaceToBatch}},
    {Opcode::BATCH_TO_SPACE_ND, {linkNothing, adaptBatchToSpace}},
    {Opcode::SPACE_TO_DEPTH, {linkBatch}},
    {Opcode::DEPTH_TO_SPACE, {linkBatch}},
    {Opcode::TILE, {linkRepeated, adaptTile}},
    {Opcode::BROADCAST_TO, {linkRepeated, adaptBroadcastTo}},
    {Opcode::REVERSE_V2, {linkSameShape}},
    {Opcode::SLICE, {linkSlice, adaptSlice}},
    {Opcode::STRIDED_SLICE, {linkSlice, adaptStridedSlice}},
    {Opcode::GATHER, {linkGather, adaptGather}},
    {Opcode::EMBEDDING_LOOKUP, {linkLeadingAxes}},
    {Opcode::ONE_HOT, {linkNothing}},
    {Opcode::TOPK_V2, {linkLeadingAxes, adaptTopK}},
    {Opcode::FILL, {linkNothing, adaptFill}},
    {Opcode::ASSIGN_VARIABLE, {linkNothing, refuseNewValue}},
});

} // namespace

Rule ruleFor(const OperatorDefinition& definition) {
    if (const auto* found = std::ranges::find(entries, definition.opcode, &Entry::opcode);
        found != entries.end()) {
        return found->rule;
    }
    if (definition.has(Trait::ElementWise)) {
        return {linkBroadcast, adaptElementWise};
    }
    if (definition.has(Trait::Reduces)) {
        return {linkReduction};
    }
    if (definition.family == Family::Recurrent) {
        return {linkRecurrent, adaptRecurrent};
    }
    if (definition.family == Family::Matrix) {
        return {linkSameShape, checkWeightsStillFit};
    }
    return definition.has(Trait::CallsSubgraphs) ? Rule{linkNothing} : Rule{linkSameShape, doubtConstants};
}

} // namespace circlet::resize
