#include "core/lower/torch/aten/formulas.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace circlet::lower::torch {
namespace {

/// The result's sizes: fixed where the archive states them, and otherwise as requested.
Sizes settled(AtenCall& call, Sizes requested) {
    const Shape& stated = call.result().dims;
    for (std::size_t axis = 0; axis < std::min(stated.size(), requested.size()); ++axis) {
        requested[axis] = stated[axis] == dynamicDim ? requested[axis] : stated[axis];
    }
    return requested;
}

Sizes requestedSizes(AtenCall& call) {
    return call.has("other") ? sizesOf(call.tensor("other"))
                             : call.sizes(call.has("shape") ? "shape" : "size");
}

Results lowerReshape(AtenCall& call) {
    const Sizes sizes = settled(call, requestedSizes(call));
    return call.meta().sameShape(call.result()) ? call.tensor() : reshape(call.tensor(), sizes);
}

Results lowerFlatten(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t first = x.axis(call.integer("start_dim", 0));
    const std::int64_t last = x.axis(call.integer("end_dim", -1));
    return x.rank() == 0 ? flatten(x) : regroup(x, first, last + 1, {-1});
}

Results lowerUnflatten(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t axis = x.axis(call.integer("dim"));
    Sizes sizes = call.sizes("sizes");
    const Shape& stated = call.result().dims;
    for (std::size_t part = 0; part < sizes.size() && axis + part < stated.size(); ++part) {
        sizes[part] = stated[axis + part] == dynamicDim ? sizes[part] : stated[axis + part];
    }
    return regroup(x, axis, axis + 1, sizes);
}

Results lowerSqueeze(AtenCall& call) {
    const Value x = call.tensor();
    const Shape& stated = call.meta().dims;
    Axes axes = call.has("dim") ? call.integers("dim") : axesFrom(0, x.rank());
    std::erase_if(axes, [&](std::int64_t axis) { return stated.empty() || stated.at(x.axis(axis)) != 1; });
    return squeeze(x, axes);
}

Value writeBackReshaped(AtenCall& view, const Value& written) {
    return reshape(written, sizesOf(view.tensor()));
}

Results lowerExpand(AtenCall& call) {
    const Value x = call.tensor();
    Sizes sizes = settled(call, requestedSizes(call));
    if (call.meta().sameShape(call.result())) {
        return x;
    }
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (sizes[axis].is(-1)) {
            sizes[axis] = sizeOf(x, static_cast<std::int64_t>(axis) - std::ssize(sizes));
        }
    }
    return broadcastTo(x, sizes);
}

Results lowerTranspose(AtenCall& call) {
    const bool byAxis = call.has("axis0");
    return swapAxes(call.tensor(), call.integer(byAxis ? "axis0" : "dim0"),
                    call.integer(byAxis ? "axis1" : "dim1"));
}

Results lowerMoveDim(AtenCall& call) {
    return moveAxes(call.tensor(), call.integers("source"), call.integers("destination"));
}

struct SliceBounds {
    std::int64_t axis;
    Size start;
    Size end;
    std::int64_t step;

    /// Of `slice`, `slice_scatter` or `narrow`.
    explicit SliceBounds(AtenCall& call)
        : axis(call.integer("dim", 0)), start(call.size("start", 0)), end(call.size("end", openEnd)),
          step(call.integer("step", 1)) {
        if (call.has("length")) {
            start = start.isFixed() && start.fixed() < 0 ? start + sizeOf(call.tensor(), axis) : start;
            end = start + call.size("length");
        }
    }
};

Results lowerSlice(AtenCall& call) {
    const SliceBounds bounds(call);
    return call.meta().sameShape(call.result())
               ? call.tensor()
               : slice(call.tensor(), bounds.axis, bounds.start, bounds.end, bounds.step);
}

Value writeBackSlice(AtenCall& view, const Value& written) {
    const SliceBounds bounds(view);
    if (view.meta().sameShape(view.has("src") ? view.meta("src") : view.result())) {
        return written;
    }
    return replaceSlice(view.tensor(), written, bounds.axis, bounds.start, bounds.end, bounds.step);
}

Results lowerSelect(AtenCall& call) {
    return select(call.tensor(), call.integer("dim"), call.size("index"));
}

Value writeBackSelected(AtenCall& view, const Value& written) {
    const Value x = view.tensor();
    const std::int64_t axis = x.axis(view.integer("dim"));
    const std::int64_t index = view.integer("index");
    return replaceSlice(x, unsqueeze(written, axis), axis, index, index == -1 ? openEnd : index + 1);
}

Lower scatterInto(WriteBack writeBack) {
    return [writeBack](AtenCall& call) { return writeBack(call, call.tensorAs("src", call.resultType())); };
}

/// However the node says where to cut, the archive states the length of each part.
Results lowerSplit(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t axis = x.axis(call.integer("dim", 0));
    if (x.dim(axis) == dynamicDim && (call.has("chunks") || call.has("split_size"))) {
        const std::int64_t count = std::ssize(call.node().outputs);
        return call.has("chunks") ? splitEvery(x, axis,
                                               quotient(sizeOf(x, axis) + (call.integer("chunks") - 1),
                                                        call.integer("chunks")),
                                               count)
                                  : splitEvery(x, axis, call.size("split_size"), count);
    }
    call.ignore({"chunks", "sections", "indices", "split_size"});
    Sizes lengths =
        call.has("split_sizes") ? call.sizes("split_sizes") : Sizes(call.node().outputs.size(), -1);
    for (std::size_t part = 0; part < lengths.size(); ++part) {
        const Shape& stated = call.result(part).dims;
        lengths[part] =
            axis < std::ssize(stated) && stated[axis] != dynamicDim ? stated[axis] : lengths[part];
        if (lengths[part].is(-1)) {
            fail("it cuts a dynamic dimension into parts whose lengths it does not list");
        }
    }
    const Size total = std::accumulate(lengths.begin(), lengths.end(), Size(0));
    if (total.isFixed() && x.dim(axis) != dynamicDim && !total.is(x.dim(axis))) {
        fail("its parts overlap or leave a gap");
    }
    return split(x, axis, lengths);
}

Results lowerUnbind(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t axis = x.axis(call.integer("dim", 0));
    if (x.dim(axis) != std::ssize(call.node().outputs)) {
        fail("the number of its results is not the size of the dimension");
    }
    return emitAll(Opcode::UNPACK, {x}, {{"num", x.dim(axis)}, {"axis", axis}});
}

Results lowerUnfold(AtenCall& call) {
    const Value x = call.tensor();
    const std::int64_t axis = x.axis(call.integer("dimension"));
    return moveAxes(windowsOf(x, axis, call.integer("size"), call.integer("step")), {axis + 1}, {-1});
}

/// `x` with the two axes of a diagonal merged at the end, and the diagonal's positions there.
std::pair<Value, Value> diagonalOf(AtenCall& call) {
    const Value moved = moveAxes(call.tensor(), {call.integer("dim1", 0), call.integer("dim2", 1)}, {-2, -1});
    const std::int64_t offset = call.integer(call.has("diagonal") ? "diagonal" : "offset", 0);
    const std::int64_t columns = moved.staticDim(-1);
    const std::int64_t firstRow = std::max<std::int64_t>(-offset, 0);
    const std::int64_t length = std::min(moved.staticDim(-2) - firstRow, columns - (firstRow + offset));
    Axes positions = axesFrom(firstRow, firstRow + length);
    std::ranges::transform(positions, positions.begin(),
                           [&](std::int64_t row) { return row * columns + row + offset; });
    return {regroup(moved, moved.rank() - 2, moved.rank(), {-1}), moved.indices(positions)};
}

Results lowerDiagonal(AtenCall& call) {
    const auto [merged, positions] = diagonalOf(call);
    return gather(merged, -1, positions);
}

Value writeBackDiagonal(AtenCall& view, const Value& written) {
    const Axes axes{view.integer("dim1", 0), view.integer("dim2", 1)};
    const auto [merged, positions] = diagonalOf(view);
    const Sizes sizes = sizesOf(moveAxes(view.tensor(), axes, {-2, -1}));
    return moveAxes(reshape(scatterAlong(merged, -1, positions, written, false), sizes), {-2, -1}, axes);
}

Results lowerDiag(AtenCall& call) {
    const Value x = call.tensor();
    if (x.rank() != 1) {
        return lowerDiagonal(call);
    }
    if (call.integer("diagonal", 0) != 0) {
        call.refuse("diagonal");
    }
    const Value places = iota(x, sizeOf(x, 0));
    return where(equal(unsqueeze(places, 1), places), x, 0);
}

/// It speaks of the storage, so the input's own strides decide what it means.
Results lowerAsStrided(AtenCall& call) {
    const TensorMeta& input = call.meta();
    const Value x = call.tensor();
    x.staticCount();
    const Shape sizes = call.integers("size");
    const Shape strides = call.perDimension("stride", std::ssize(sizes), 1);
    std::unordered_map<std::int64_t, std::int64_t> positionAt;
    std::int64_t position = 0;
    for (const std::int64_t offset : storageOffsets(input.exampleSizes, input.strides, input.storageOffset)) {
        positionAt[offset] = position++;
    }
    std::vector<std::int64_t> positions =
        storageOffsets(sizes, strides, call.integer("storage_offset", input.storageOffset));
    for (std::int64_t& each : positions) {
        const auto found = positionAt.find(each);
        if (found == positionAt.end()) {
            call.refuse("stride", "reaches memory outside the input");
        }
        each = found->second;
    }
    const bool keepsOrder = positions == axesFrom(0, position);
    return reshape(keepsOrder ? x : gather(flatten(x), 0, x.indices(positions)), sizesOf(sizes));
}

} // namespace

void addViews(Registry& registry) {
    using enum Aliasing;
    registry.add("view view_as _unsafe_view", lowerReshape, Always, writeBackReshaped);
    registry.add("reshape reshape_as", lowerReshape, IfViewable, writeBackReshaped);
    registry.add("flatten ravel", lowerFlatten, IfViewable, writeBackReshaped);
    registry.add("unflatten", lowerUnflatten, Always, writeBackReshaped);
    registry.add("squeeze", lowerSqueeze, Always, writeBackReshaped);
    registry.add(
        "unsqueeze", [](AtenCall& call) { return unsqueeze(call.tensor(), call.integer("dim")); }, Always,
        writeBackReshaped);
    registry.add("expand expand_as broadcast_to", lowerExpand, Always);
    registry.add(
        "permute", [](AtenCall& call) { return permute(call.tensor(), call.integers("dims")); }, Always);
    registry.add("transpose swapaxes swapdims", lowerTranspose, Always);
    registry.add(
        "t numpy_T", [](AtenCall& call) { return transposed(call.tensor()); }, Always);
    registry.add(
        "mT", [](AtenCall& call) { return swapAxes(call.tensor(), -2, -1); }, Always);
    registry.add("movedim moveaxis", lowerMoveDim, Always);
    registry.add("slice narrow", lowerSlice, Always, writeBackSlice);
    registry.add("slice_scatter", scatterInto(writeBackSlice));
    registry.add("select", lowerSelect, Always, writeBackSelected);
    registry.add("select_scatter", scatterInto(writeBackSelected));
    registry.add("split split_with_sizes chunk tensor_split unsafe_split unsafe_chunk", lowerSplit, Always);
    registry.add("unbind", lowerUnbind, Always);
    registry.add("unfold", lowerUnfold, Always);
    registry.add("diagonal", lowerDiagonal, Always, writeBackDiagonal);
    registry.add("diagonal_scatter", scatterInto(writeBackDiagonal));
    registry.add("diag", lowerDiag);
    registry.add("as_strided", lowerAsStrided, Always);
}

} // namespace circlet::lower::torch
