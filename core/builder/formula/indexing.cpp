#include "core/builder/formula/indexing.h"

#include <algorithm>

namespace circlet::formula {
namespace {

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

Value wrappedPositions(const Value& positions, const Size& size) {
    return wrapped(cast(positions, TensorType::INT32), size);
}

Value truePositions(const Value& mask) {
    if (!mask.isConstant()) {
        fail("it selects by a mask, so its result's shape depends on values");
    }
    const std::vector<std::int64_t> flags = mask.values().toIntegers();
    Axes positions = axesFrom(0, std::ssize(flags));
    std::erase_if(positions, [&](std::int64_t position) { return flags[position] == 0; });
    return mask.indices(positions);
}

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
        } else if (x.dim(each) != dynamicDim && index.dim(each) > x.dim(each)) {
            fail("indices of shape {} do not fit {}", formatShape(index.dims()), formatShape(x.dims()));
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

Value scatterElements(const Value& x, std::int64_t axis, const Value& index, const Value& updates,
                      bool accumulate) {
    const Value positions = flatten(elementPositions(x, axis, index));
    return reshape(scatterAlong(flatten(x), 0, positions, flatten(updates), accumulate), sizesOf(x));
}

Value readIndexed(const Value& x, const Values& indices) {
    return AdvancedIndex(x, indices).read();
}

Value writeIndexed(const Value& x, const Values& indices, const Value& values, bool accumulate) {
    return AdvancedIndex(x, indices).write(values, accumulate);
}

std::vector<std::int64_t> storageOffsets(const Shape& sizes, const Shape& strides, std::int64_t first) {
    std::vector<std::int64_t> offsets{first};
    tableSize(elementCount(sizes).value_or(-1));
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        std::vector<std::int64_t> longer;
        for (const std::int64_t offset : offsets) {
            for (std::int64_t step = 0; step < sizes[axis]; ++step) {
                longer.push_back((Size(step) * strides[axis] + offset).fixed());
            }
        }
        offsets = std::move(longer);
    }
    return offsets;
}

Value windowsOf(const Value& x, std::int64_t axis, std::int64_t length, std::int64_t step,
                std::int64_t dilation) {
    const std::int64_t span = (length - 1) * dilation + 1;
    const std::int64_t room = x.dim(axis) == dynamicDim ? 0 : x.dim(axis) - span;
    if (length < 1 || step < 1 || dilation < 1 || room < 0) {
        fail("a window of {} entries, {} apart, does not fit a dimension of {}", length, dilation,
             x.dim(axis));
    }
    if (x.dim(axis) == dynamicDim) {
        const Value starts = iota(x, quotient(sizeOf(x, axis) + -span, step) + 1) * static_cast<double>(step);
        return gather(x, axis, unsqueeze(starts, 1) + x.indices(storageOffsets({length}, {dilation}, 0)));
    }
    const Shape sizes{room / step + 1, length};
    return gather(
        x, axis,
        x.constant(Array::ofIntegers(TensorType::INT32, sizes, storageOffsets(sizes, {step, dilation}, 0))));
}

Value repeatEach(const Value& x, std::int64_t axis, std::int64_t times) {
    if (times == 1) {
        return x;
    }
    const Value places = iota(x, sizeOf(x, axis) * times);
    return gather(x, axis, binary(Opcode::FLOOR_DIV, places, static_cast<double>(times)));
}

Value diagonalOffsets(const Value& near, const Size& rows, const Size& columns) {
    return iota(near, columns) - unsqueeze(iota(near, rows), 1);
}

Value rearranged(const Value& x, std::int64_t first, const Sizes& parts, const Axes& order,
                 const Sizes& merged) {
    Axes all = axesFrom(0, first);
    std::ranges::transform(order, std::back_inserter(all), [&](std::int64_t axis) { return first + axis; });
    const Value moved = permute(regroup(x, first, x.rank(), parts), all);
    return regroup(moved, first, moved.rank(), merged);
}

Value tile(const Value& x, const Sizes& times) {
    // Repeating a dimension of 1 is a broadcast, whose size may be dynamic.
    Value tiled = x;
    Sizes sizes = sizesOf(x);
    Shape multiples(times.size(), 1);
    bool broadcasts = false;
    for (const std::int64_t axis : axesFrom(0, std::ssize(times))) {
        const Size size = std::exchange(sizes.at(axis), sizes[axis] * times[axis]);
        if (times[axis].isFixed()) {
            multiples[axis] = times[axis].fixed();
        } else if (size.is(1)) {
            broadcasts = true;
        } else {
            tiled = gather(tiled, axis, binary(Opcode::FLOOR_MOD, iota(x, sizes[axis]), size.toValue(x)));
        }
    }
    if (std::ranges::any_of(multiples, [](std::int64_t each) { return each != 1; })) {
        tiled = emit(Opcode::TILE, {tiled, x.indices(multiples)});
    }
    return broadcasts ? broadcastTo(tiled, sizes) : tiled;
}

Value reversed(const Value& x, std::int64_t axis) {
    return x.dim(axis) == 1 ? x : emit(Opcode::REVERSE_V2, {x, x.indices({x.axis(axis)})});
}

} // namespace circlet::formula
