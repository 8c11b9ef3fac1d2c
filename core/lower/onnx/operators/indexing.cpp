#include "core/builder/formula/indexing.h"

#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"

namespace circlet::lower::onnx {
namespace {

/// Input 1, with negative entries counted from the end of the axis.
Value positionsAlong(OnnxCall& call, std::int64_t axis) {
    return wrappedPositions(call.input(1), sizeOf(call.input(), axis));
}

Results lowerGather(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    return gather(call.input(), axis, positionsAlong(call, axis));
}

Results lowerGatherElements(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    return gatherElements(call.input(), axis, positionsAlong(call, axis));
}

bool accumulates(OnnxCall& call) {
    const bool adds = call.choice("reduction", {"none", "add"}) == 1;
    if (!adds) {
        call.scope().session().noteScatter(call.input(1));
    }
    return adds;
}

Results lowerScatterElements(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    return call.narrowed(scatterElements(call.operand(), axis, positionsAlong(call, axis), call.operand(2),
                                         accumulates(call)));
}

/// One index for each axis, from tuples in the last dimension. The first axes may be a batch.
Values indicesOfTuples(const Value& tuples, std::int64_t batchRank) {
    Values indices;
    for (const std::int64_t axis : axesFrom(0, batchRank)) {
        indices.push_back(alongAxis(iota(tuples, sizeOf(tuples, axis)), axis, tuples.rank() - 1));
    }
    for (const std::int64_t entry : axesFrom(0, tuples.staticDim(-1))) {
        indices.push_back(select(tuples, -1, entry));
    }
    return indices;
}

Results lowerGatherNd(OnnxCall& call) {
    return readIndexed(call.input(), indicesOfTuples(call.input(1), call.integer("batch_dims", 0)));
}

Results lowerScatterNd(OnnxCall& call) {
    return call.narrowed(
        writeIndexed(call.operand(), indicesOfTuples(call.input(1), 0), call.operand(2), accumulates(call)));
}

Results lowerCompress(OnnxCall& call) {
    const Value x = call.has("axis") ? call.input() : flatten(call.input());
    return gather(x, call.integer("axis", 0), flatten(emit(Opcode::WHERE, {call.input(1)})));
}

Results lowerNonZero(OnnxCall& call) {
    return swapAxes(emit(Opcode::WHERE, {cast(call.input(), TensorType::BOOL)}), 0, 1);
}

Results lowerReverseSequence(OnnxCall& call) {
    return emit(Opcode::REVERSE_SEQUENCE, {call.input(), cast(call.input(1), TensorType::INT32)},
                {{"seq_dim", call.integer("time_axis", 0)}, {"batch_dim", call.integer("batch_axis", 1)}});
}

Results lowerGridSample(OnnxCall& call) {
    const GridSampling sampling{
        call.choice("mode", {"linear", "bilinear", "nearest"}) == 2,
        static_cast<Outside>(call.choice("padding_mode", {"zeros", "border", "reflection"})),
        call.flag("align_corners")};
    return sampleGrid(call.input(), call.input(1), sampling);
}

} // namespace

void addIndexing(Registry& registry) {
    registry.add("Gather", lowerGather);
    registry.add("GatherElements", lowerGatherElements);
    registry.add("GatherND", lowerGatherNd);
    registry.add("Scatter ScatterElements", lowerScatterElements);
    registry.add("ScatterND", lowerScatterNd);
    registry.add("Compress", lowerCompress);
    registry.add("NonZero", lowerNonZero);
    registry.add("ReverseSequence", lowerReverseSequence);
    registry.add("GridSample", lowerGridSample);
}

} // namespace circlet::lower::onnx
