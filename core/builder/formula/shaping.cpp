#include "core/builder/formula/shaping.h"

#include "core/base/text.h"
#include "core/builder/builder.h"
#include "core/builder/formula/stored_weights.h"
#include "core/model/large_constants.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::formula {
namespace {

/// Works out a size of -1, which can be done if every dynamic size of `x` is among the others.
void resolveRest(const Value& x, Sizes& sizes) {
    const auto isRest = [](const Size& size) { return size.is(-1); };
    Shape have = x.dims();
    Shape want = knownSizes(sizes);
    const auto refuse = [&] {
        fail("{} cannot be reshaped to {}", formatShape(x.dims()), formatList(knownSizes(sizes)));
    };
    if (std::ranges::count_if(sizes, isRest) > 1 ||
        std::ranges::any_of(want, [](std::int64_t size) { return size < -1; })) {
        refuse();
    }
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (sizes[i].axis() && sizes[i].source().id() == x.id() && have[*sizes[i].axis()] == dynamicDim) {
            have[*sizes[i].axis()] = want[i] = 1;
        }
        want[i] = isRest(sizes[i]) ? 1 : want[i];
    }
    const auto rest = std::ranges::find_if(sizes, isRest);
    const std::optional<std::int64_t> total = elementCount(have);
    const std::optional<std::int64_t> part = elementCount(want);
    if (rest != sizes.end() && total && part) {
        if (*part == 0 || *total % *part != 0) {
            refuse();
        }
        *rest = *total / *part;
    }
}

/// Large weights go piece by piece where their first dimension stays, as that of a filter does.
Value permutedConstant(const Value& x, const Axes& order) {
    const Tensor& tensor = x.builder().model().tensor(x.id());
    if (x.isConstant() && order[0] == 0 && staysOutOfMemory(x.data()) && elementSize(x.type()) > 0 &&
        !tensor.isQuantized() && !tensor.sparsity) {
        Shape shape;
        std::ranges::transform(order, std::back_inserter(shape),
                               [&](std::int64_t axis) { return x.dim(axis); });
        return x.derived(
            shape, changedRows(x.data(), x.type(), x.dims(),
                               [&](const Array& rows, std::int64_t) { return rows.transposed(order); }));
    }
    const std::optional<Array> values = x.plainValues();
    return values ? x.derived(values->transposed(order)) : permutedWeights(x, order);
}

/// Inference may know less about a computed shape than the sizes do.
Value emitWithSizes(Opcode opcode, const Value& x, const Sizes& sizes) {
    const Value result = emit(opcode, {x, vectorOf(x, sizes)});
    adoptStaticSizes(result, knownSizes(sizes));
    return result;
}

} // namespace

Value reshape(const Value& x, Sizes sizes) {
    resolveRest(x, sizes);
    const Shape dims = knownSizes(sizes);
    if (std::ranges::count(dims, dynamicDim) > 1) {
        return emitWithSizes(Opcode::RESHAPE, x, sizes);
    }
    if (dims == x.dims()) {
        return x;
    }
    const Tensor& source = x.builder().model().tensor(x.id());
    if (x.isConstant() && !source.isQuantized() && !source.sparsity &&
        elementCount(dims) == elementCount(source.shape)) {
        return x.derived(dims, x.data());
    }
    if (const Value weights = reshapedWeights(x, dims)) {
        return weights;
    }
    return emit(Opcode::RESHAPE, {x, x.indices(dims)}, {{"new_shape", dims}});
}

Value regroup(const Value& x, std::int64_t first, std::int64_t end, const Sizes& sizes) {
    Sizes all = sizesOf(x);
    if (first < 0 || first > end || end > std::ssize(all)) {
        fail("a tensor of rank {} has too few dimensions for it", all.size());
    }
    Sizes replacement = sizes;
    if (sizes.size() == 1 && sizes[0].is(-1)) {
        if (end - first == 1) {
            return x;
        }
        replacement = {product({all.begin() + first, all.begin() + end})};
    }
    all.insert(all.erase(all.begin() + first, all.begin() + end), replacement.begin(), replacement.end());
    return reshape(x, all);
}

Value flatten(const Value& x) {
    return reshape(x, {-1});
}

Value flattenAt(const Value& x, std::int64_t axis) {
    const Sizes sizes = sizesOf(x);
    const auto cut = sizes.begin() + (axis == x.rank() ? axis : x.properAxis(axis));
    const std::optional<std::int64_t> rows = elementCount(knownSizes({sizes.begin(), cut}));
    const std::optional<std::int64_t> columns = elementCount(knownSizes({cut, sizes.end()}));
    return reshape(
        x, {rows || columns ? rows.value_or(-1) : product({sizes.begin(), cut}), columns.value_or(-1)});
}

Value unsqueezeAll(const Value& x, const Axes& axes) {
    const std::vector<bool> added = axisMask(axes, x.dims().size() + axes.size());
    if (std::count(added.begin(), added.end(), true) != std::ssize(axes)) {
        fail("the axes {} repeat", formatList(axes));
    }
    Sizes sizes;
    std::int64_t next = 0;
    for (const bool isNew : added) {
        sizes.push_back(isNew ? Size(1) : sizeOf(x, next++));
    }
    return reshape(x, sizes);
}

Value unsqueeze(const Value& x, std::int64_t axis) {
    return unsqueezeAll(x, {axis});
}

Value squeeze(const Value& x, const Axes& axes) {
    if (axes.empty() || x.rank() == 0) {
        return x;
    }
    const std::vector<bool> named = axisMask(axes, x.dims().size());
    Sizes kept;
    for (const std::int64_t axis : axesFrom(0, x.rank())) {
        if (!named[axis]) {
            kept.push_back(sizeOf(x, axis));
        } else if (x.dim(axis) != 1 && x.dim(axis) != dynamicDim) {
            fail("dimension {} of {} cannot be squeezed: its size is not 1", axis, formatShape(x.dims()));
        }
    }
    return reshape(x, kept);
}

Value squeezeAll(const Value& x) {
    Sizes kept = sizesOf(x);
    std::erase_if(kept, [](const Size& size) { return size.is(1); });
    return reshape(x, kept);
}

Shape shapeAlong(std::int64_t axis, std::int64_t rank, std::int64_t size) {
    Shape shape(rank, 1);
    shape.at(axis) = size;
    return shape;
}

Value alongAxis(const Value& vector, std::int64_t axis, std::int64_t rank) {
    Sizes sizes{-1};
    sizes.resize(std::max<std::int64_t>(rank - axis, 1), 1);
    return reshape(vector, sizes);
}

Value broadcastTo(const Value& x, const Sizes& sizes) {
    const Shape dims = knownSizes(sizes);
    if (isStatic(dims) && elementCount(dims) == elementCount(x.dims())) {
        return reshape(x, sizes);
    }
    return emitWithSizes(Opcode::BROADCAST_TO, x, sizes);
}

Value expand(const Value& x, const Sizes& sizes) {
    Sizes target = sizesOf(x);
    bool grows = sizes.size() > target.size();
    target.insert(target.begin(), grows ? sizes.size() - target.size() : 0, 1);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const Size& wanted = sizes[i];
        Size& size = target[target.size() - sizes.size() + i];
        if (wanted.is(1) ||
            (size.isFixed() && (wanted.is(size.fixed()) || (!wanted.isFixed() && !size.is(1))))) {
            continue;
        }
        if (size.isFixed() && !size.is(1)) {
            fail("{} cannot be expanded to {}", formatShape(x.dims()), formatShape(knownSizes(sizes)));
        }
        size =
            size.isFixed() || wanted.isFixed() ? wanted : Size(maximum(size.toValue(x), wanted.toValue(x)));
        grows = true;
    }
    return grows ? broadcastTo(x, target) : x;
}

Value permute(const Value& x, Axes order) {
    if (std::ssize(order) != x.rank()) {
        fail("{} is no order of {} dimensions", formatList(order), x.rank());
    }
    for (std::int64_t& axis : order) {
        axis = x.axis(axis);
    }
    if (order == axesFrom(0, x.rank())) {
        return x;
    }
    const Value constant = permutedConstant(x, order);
    return constant ? constant : emit(Opcode::TRANSPOSE, {x, x.indices(order)});
}

Value transposed(const Value& x) {
    const Axes axes = axesFrom(0, x.rank());
    return permute(x, {axes.rbegin(), axes.rend()});
}

Value swapAxes(const Value& x, std::int64_t a, std::int64_t b) {
    if (x.axis(a) == x.axis(b)) {
        return x;
    }
    Axes order = axesFrom(0, x.rank());
    std::swap(order[x.axis(a)], order[x.axis(b)]);
    return permute(x, order);
}

Value moveAxes(const Value& x, const Axes& from, const Axes& to) {
    if (from.size() != to.size()) {
        fail("{} dimensions cannot move to {} places", from.size(), to.size());
    }
    if (x.rank() == 0) {
        return x;
    }
    Axes order(x.rank(), -1);
    for (std::size_t index = 0; index < from.size(); ++index) {
        order[x.axis(to[index])] = x.axis(from[index]);
    }
    for (const std::int64_t axis : axesFrom(0, x.rank())) {
        const auto gap = std::ranges::find(order, -1);
        if (gap != order.end() && std::ranges::count(order, axis) == 0) {
            *gap = axis;
        }
    }
    return permute(x, order);
}

Value moveAxis(const Value& x, std::int64_t from, std::int64_t to) {
    return moveAxes(x, {from}, {to});
}

Value reduce(Opcode opcode, const Value& x, const Axes& axes, bool keepDims) {
    if (axes.empty() || x.rank() == 0) {
        return x;
    }
    const std::vector<bool> reduced = axisMask(axes, x.dims().size());
    Axes listed = axesFrom(0, x.rank());
    std::erase_if(listed, [&](std::int64_t axis) { return !reduced[axis]; });
    return emit(opcode, {x, x.indices(listed)}, {{"keep_dims", keepDims}});
}

} // namespace circlet::formula
