// Every kind of indexing becomes one GATHER or scatter along merged axes: unlike GATHER_ND, ONE's importer
// takes that with dynamic sizes too.
#include "core/lower/torch/aten/formulas.h"

namespace circlet::torch {
namespace {

/// Positions along an axis as INT32, with the negative ones counted from its end.
Value wrappedPositions(const Value& positions, const Size& size) {
    const Value narrow = cast(positions, TensorType::INT32);
    if (narrow.isConstant() &&
        std::ranges::none_of(narrow.values().toIntegers(), [](auto each) { return each < 0; })) {
        return narrow;
    }
    return binary(Opcode::FLOOR_MOD, narrow, size.toValue(narrow));
}

/// The flat positions at which a mask is true.
Value truePositions(const Value& mask) {
    if (!mask.isConstant()) {
        fail("it selects by a mask, so its result's shape depends on values");
    }
    const std::vector<std::int64_t> flags = mask.values().toIntegers();
    Axes positions = axesFrom(0, std::ssize(flags));
    std::erase_if(positions, [&](std::int64_t position) { return flags[position] == 0; });
    return mask.indices(positions);
}

/// `x[indices]` as positions along one axis of a rearranged `x`.
class AdvancedIndex {
public:
    AdvancedIndex(const Value& x, const Values& indices) {
        std::int64_t next = 0;
        for (const Value& index : indices) {
            const bool isMask = index && index.type() == TensorType::BOOL;
            const Axes covered = axesFrom(next, next + (isMask ? index.rank() : 1));
            next += std::ssize(covered);
            if (index) {
                addIndex(x, covered, isMask ? truePositions(index) : index);
            }
        }
        if (axes_.empty()) {
            fail("it has no index tensor");
        }
        // Indices that are not neighbours put their dimensions first.
        axis_ = axes_.back() - axes_.front() + 1 == std::ssize(axes_) ? axes_.front() : 0;
        moved_ = moveAxes(x, axes_, places());
    }

    Value read() const { return gather(merged(), axis_, positions_); }

    Value write(const Value& values, bool accumulate) const {
        Sizes sizes = sizesOf(merged());
        const Sizes indexed = sizesOf(positions_);
        sizes.insert(sizes.erase(sizes.begin() + axis_), indexed.begin(), indexed.end());
        const Value fitting = squeeze(values, axesFrom(0, values.rank() - std::ssize(sizes)));
        const Value updates = regroup(broadcastTo(fitting, sizes), axis_, axis_ + std::ssize(indexed), {-1});
        const Value written = scatterAlong(merged(), axis_, flatten(positions_), updates, accumulate);
        return moveAxes(reshape(written, sizesOf(moved_)), places(), axes_);
    }

private:
    void addIndex(const Value& x, const Axes& covered, const Value& index) {
        Size size = 1;
        for (const std::int64_t axis : covered) {
            size = size * sizeOf(x, axis);
            axes_.push_back(axis);
        }
        const Value positions = wrappedPositions(index, size);
        positions_ = positions_ ? positions_ * size.toValue(x) + positions : positions;
    }

    Axes places() const { return axesFrom(axis_, axis_ + std::ssize(axes_)); }
    Value merged() const { return regroup(moved_, axis_, axis_ + std::ssize(axes_), {-1}); }

    Axes axes_;
    std::int64_t axis_ = 0;
    Value moved_;
    Value positions_;
};

Results lowerIndexPut(Call& call) {
    const Value x = call.operand();
    const Value values = call.operand("values");
    const Values indices = call.tensors("indices");
    const bool accumulate = call.flag("accumulate");
    const auto given = [](const Value& index) { return static_cast<bool>(index); };
    const auto mask = std::ranges::find_if(indices, given);
    if (std::ranges::count_if(indices, given) == 1 && mask->type() == TensorType::BOOL) {
        // Where every selected entry gets the same values, their number does not matter.
        const std::int64_t following = x.rank() - (mask - indices.begin()) - mask->rank();
        const Axes leading = axesFrom(0, values.rank() - following);
        if (std::ranges::all_of(leading, [&](std::int64_t axis) { return values.dim(axis) == 1; })) {
            const Value same = squeeze(values, leading);
            const Value selected = regroup(*mask, mask->rank(), mask->rank(), Sizes(tableSize(following), 1));
            return where(selected, accumulate ? x + same : same, x);
        }
    }
    return AdvancedIndex(x, indices).write(values, accumulate);
}

/// The flat position in `x` of each element that `gather` and `scatter` mean by their index.
Value elementPositions(const Value& x, std::int64_t axis, const Value& index) {
    if (index.rank() != x.rank()) {
        fail("its index and its input differ in rank");
    }
    Value offsets = Size(0).toValue(x);
    Size stride = 1;
    Size axisStride = 1;
    for (std::int64_t each = x.rank(); each-- > 0; stride = stride * sizeOf(x, each)) {
        if (each == x.axis(axis)) {
            axisStride = stride;
        } else if (index.dim(each) != 1) {
            offsets = offsets + alongAxis(iota(x, sizeOf(index, each)) * stride.toValue(x), each, x.rank());
        }
    }
    const Value along = cast(index, TensorType::INT32);
    return (axisStride.is(1) ? along : along * axisStride.toValue(x)) + offsets;
}

Value gatherElements(const Value& x, std::int64_t axis, const Value& index) {
    return gather(flatten(x), 0, elementPositions(x, axis, index));
}

Results lowerGather(Call& call) {
    return gatherElements(call.tensor(), call.integer("dim"), call.tensor("index"));
}

Results lowerTakeAlongDim(Call& call) {
    const Value x = call.has("dim") ? call.tensor() : flatten(call.tensor());
    const Value index = call.has("dim") ? call.tensor("indices") : flatten(call.tensor("indices"));
    const std::int64_t axis = x.axis(call.integer("dim", 0));
    Sizes sizes = commonSizes({x, index});
    sizes.at(axis) = sizeOf(x, axis);
    const Value source = broadcastTo(x, sizes);
    sizes[axis] = sizeOf(index, axis);
    return gatherElements(source, axis, broadcastTo(wrappedPositions(index, sizeOf(x, axis)), sizes));
}

Results lowerTake(Call& call) {
    const Value x = flatten(call.tensor());
    return gather(x, 0, wrappedPositions(call.tensor("index"), sizeOf(x, 0)));
}

Results lowerIndexSelect(Call& call) {
    return gather(call.tensor(), call.integer("dim"), flatten(call.tensor("index")));
}

Results lowerEmbedding(Call& call) {
    // These matter to gradients alone.
    call.ignore({"padding_idx", "scale_grad_by_freq", "sparse"});
    return gather(call.tensor("weight"), 0, call.tensor("indices"));
}

Value scatterElements(Call& call, bool accumulate) {
    const Value x = call.operand();
    const Value index = call.tensor("index");
    Value updates =
        call.has("src") ? call.operand("src") : broadcastTo(call.operand("value"), sizesOf(index));
    for (const std::int64_t axis : axesFrom(0, index.rank())) {
        updates = slice(updates, axis, 0, sizeOf(index, axis));
    }
    const Value positions = flatten(elementPositions(x, call.integer("dim"), index));
    return reshape(scatterAlong(flatten(x), 0, positions, flatten(updates), accumulate), sizesOf(x));
}

Results lowerScatter(Call& call) {
    const std::string reduction = call.text("reduce");
    if ((!reduction.empty() && reduction != "add" && reduction != "sum") ||
        !call.flag("include_self", true)) {
        call.refuse(call.flag("include_self", true) ? "reduce" : "include_self");
    }
    return scatterElements(call, !reduction.empty());
}

Lower indexedWrite(const char* source, bool accumulate) {
    return [=](Call& call) {
        const Value x = call.operand();
        Values indices(x.axis(call.integer("dim")));
        indices.push_back(flatten(call.tensor("index")));
        return AdvancedIndex(x, indices).write(scaledBy(call, call.operand(source), "alpha"), accumulate);
    };
}

/// Exact where positions repeat: the last update wins.
Value overwriteAtConstants(const Value& x, std::int64_t axis, const Value& positions, const Value& updates) {
    Axes sources = axesFrom(0, x.staticDim(axis));
    std::int64_t next = std::ssize(sources);
    for (const std::int64_t position : positions.values().toIntegers()) {
        if (position < 0 || position >= std::ssize(sources)) {
            fail("the index {} is out of range for a dimension of {}", position, sources.size());
        }
        sources[position] = next++;
    }
    return gather(concat({x, updates}, axis), axis, x.indices(sources));
}

} // namespace

Value scatterAlong(const Value& x, std::int64_t axis, const Value& positions, const Value& updates,
                   bool accumulate) {
    if (positions.isConstant() && !accumulate) {
        return overwriteAtConstants(x, axis, positions, updates);
    }
    const Value rows = moveAxes(x, {axis}, {0});
    rows.staticCount();
    const Value places = unsqueeze(positions, 1);
    const Value sums =
        moveAxes(emit(Opcode::SCATTER_ND, {places, moveAxes(updates, {axis}, {0}), x.indices(rows.dims())}),
                 {0}, {axis});
    if (accumulate) {
        return x + sums;
    }
    // SCATTER_ND adds what meets at one position. PyTorch defines that case only for equal updates.
    const Value ones = broadcastTo(x.scalar(1), sizesOf(positions));
    const Value counts =
        alongAxis(emit(Opcode::SCATTER_ND, {places, ones, x.indices({rows.dim(0)})}), x.axis(axis), x.rank());
    return where(less(0, counts), sums / maximum(counts, 1), x);
}

Value replaceSlice(const Value& x, const Value& source, std::int64_t axis, const Size& start, const Size& end,
                   std::int64_t step) {
    if (source.dim(axis) == 0) {
        return x;
    }
    if (step != 1) {
        const Value positions = slice(iota(x, x.staticDim(axis)), 0, start.fixed(), end.fixed(), step);
        return overwriteAtConstants(x, axis, positions, source);
    }
    Values parts{source};
    if (!start.is(0)) {
        parts.insert(parts.begin(), slice(x, axis, 0, start));
    }
    if (!end.is(openEnd)) {
        parts.push_back(slice(x, axis, end, openEnd));
    }
    return concat(parts, axis);
}

void addIndexing(Registry& registry) {
    registry.add("index _unsafe_index",
                 [](Call& call) { return AdvancedIndex(call.tensor(), call.tensors("indices")).read(); });
    registry.add("index_put _unsafe_index_put", lowerIndexPut);
    registry.add("index_select", lowerIndexSelect);
    registry.add("embedding", lowerEmbedding);
    registry.add("gather", lowerGather);
    registry.add("take_along_dim", lowerTakeAlongDim);
    registry.add("take", lowerTake);
    registry.add("scatter scatter_reduce", lowerScatter);
    registry.add("scatter_add", [](Call& call) { return scatterElements(call, true); });
    registry.add("index_add", indexedWrite("source", true));
    registry.add("index_copy", indexedWrite("source", false));
    registry.add("index_fill", indexedWrite("value", false));
}

} // namespace circlet::torch
