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

enum class Reduction : std::uint8_t { None, Add, Multiply, Maximum, Minimum };

Reduction reductionOf(OnnxCall& call) {
    const auto reduction =
        static_cast<Reduction>(call.choice("reduction", {"none", "add", "mul", "max", "min"}));
    if (reduction == Reduction::None) {
        call.scope().session().noteScatter(call.input(1));
    }
    return reduction;
}

/// Circle's scatter only adds, so each update is held against each element. `positions` are flat.
Value combineAt(const Value& x, const Value& positions, const Value& updates, Reduction reduction) {
    tableSize(x.staticCount() * std::min<std::int64_t>(updates.staticCount(), INT32_MAX));
    const Value elements = unsqueeze(flatten(x), 0);
    const Value meets = equal(unsqueeze(flatten(positions), 1), iota(x, x.staticCount()));
    const Value terms = where(meets, unsqueeze(flatten(updates), 1),
                              reduction == Reduction::Multiply ? x.scalar(1) : elements);
    const Opcode opcode = reduction == Reduction::Multiply  ? Opcode::REDUCE_PROD
                          : reduction == Reduction::Maximum ? Opcode::REDUCE_MAX
                                                            : Opcode::REDUCE_MIN;
    return reshape(reduce(opcode, concat({elements, terms}, 0), {0}, false), sizesOf(x));
}

Results lowerScatterElements(OnnxCall& call) {
    const std::int64_t axis = call.integer("axis", 0);
    const Value x = call.operand();
    const Value index = positionsAlong(call, axis);
    const Reduction reduction = reductionOf(call);
    return call.narrowed(reduction <= Reduction::Add
                             ? scatterElements(x, axis, index, call.operand(2), reduction == Reduction::Add)
                             : combineAt(x, elementPositions(x, axis, index), call.operand(2), reduction));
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
    const Value x = call.operand();
    const Values indices = indicesOfTuples(call.input(1), 0);
    const Reduction reduction = reductionOf(call);
    if (reduction <= Reduction::Add) {
        return call.narrowed(writeIndexed(x, indices, call.operand(2), reduction == Reduction::Add));
    }
    const Value positions = readIndexed(reshape(iota(x, x.staticCount()), sizesOf(x)), indices);
    return call.narrowed(combineAt(x, positions, call.operand(2), reduction));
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
    // Opset 20 renamed two of the modes.
    const std::size_t mode =
        call.choice("mode", {"linear", "nearest", "cubic", "bilinear", "nearest", "bicubic"}) % 3;
    const GridSampling sampling{
        static_cast<Interpolation>(mode),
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
