// The part of shapes.h that changes shapes and the order of dimensions.
#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/builder/composite.h"
#include "core/builder/elementwise.h"
#include "core/ops/geometry.h"

#include <algorithm>

namespace circlet::build {
namespace {

Shape knownValues(const Sizes& sizes) {
    Shape values;
    for (const Size& size : sizes) {
        values.push_back(size.value);
    }
    return values;
}

/// An INT32 vector of one element.
TensorId sizeTensor(Builder& b, const Size& size) {
    if (size.value != dynamicDim) {
        return b.integers({size.value});
    }
    if (!size.source.valid()) {
        fail("a size is neither known nor tied to a tensor");
    }
    if (!size.axis) {
        return reshapeTo(b, cast(b, size.source, TensorType::INT32), {1});
    }
    return slice(b, shape(b, size.source, TensorType::INT32), {{.start = *size.axis, .end = *size.axis + 1}});
}

/// Inference may know less about a computed shape than the sizes do.
TensorId withKnownSizes(Builder& b, TensorId result, const Shape& known) {
    Shape dims = b.dims(result);
    if (dims.size() == known.size() && !isStatic(dims)) {
        std::transform(dims.begin(), dims.end(), known.begin(), dims.begin(),
                       [](std::int64_t inferred, std::int64_t given) { return std::max(inferred, given); });
        b.editor().changeTensor(result, [&](Tensor& tensor) { tensor.setDims(dims); });
    }
    return result;
}

/// `target` may hold one -1.
TensorId emitReshape(Builder& b, TensorId x, const Shape& target, TensorId output) {
    const Tensor& source = b.model().tensor(x);
    if (output.isNone() && isStatic(target) && b.dims(x) == target) {
        return x;
    }
    const bool plainConstant = b.model().isConstant(x) && !source.isQuantized() && !source.sparsity;
    if (output.isNone() && plainConstant && elementCount(target) == elementCount(source.shape)) {
        const Bytes data = b.model().data(x);
        return data.file() ? b.weights(fmt::format("{}_{}", source.name, b.model().tensorSlots()),
                                       source.type, target, data)
                           : derivedConstant(b, x, Array(source.type, target, data.load()));
    }
    return b.add(Opcode::RESHAPE, {x, b.integers(target)}, {{"new_shape", target}}, output);
}

} // namespace

Sizes sizesOf(const Builder& b, TensorId x) {
    Sizes sizes;
    for (const std::int64_t size : b.dims(x)) {
        sizes.push_back(size == dynamicDim ? Size(x, static_cast<int>(sizes.size())) : Size(size));
    }
    return sizes;
}

TensorId sizesTensor(Builder& b, const Sizes& sizes) {
    if (const Shape known = knownValues(sizes); isStatic(known)) {
        return b.integers(known);
    }
    std::vector<TensorId> parts;
    for (const Size& size : sizes) {
        parts.push_back(sizeTensor(b, size));
    }
    return concat(b, parts, 0);
}

Size product(Builder& b, std::span<const Size> sizes) {
    Shape known;
    Sizes unknown;
    for (const Size& size : sizes) {
        if (size.value == dynamicDim) {
            unknown.push_back(size);
        } else {
            known.push_back(size.value);
        }
    }
    const auto factor = elementCount(known);
    if (!factor) {
        fail("the sizes {} have no product that fits in 64 bits", formatList(known));
    }
    if (unknown.empty() || (unknown.size() == 1 && factor == 1)) {
        return unknown.empty() ? Size(*factor) : unknown.front();
    }
    TensorId result = affine(b, sizeTensor(b, unknown.front()), static_cast<double>(*factor));
    for (const Size& size : std::span(unknown).subspan(1)) {
        result = mul(b, result, sizeTensor(b, size));
    }
    return {result, std::nullopt};
}

int axisOf(const Builder& b, TensorId x, std::int64_t axis) {
    const auto position = normalizedAxis(axis, b.rank(x));
    if (!position) {
        fail("axis {} is out of range for a tensor of rank {}", axis, b.rank(x));
    }
    return *position;
}

TensorId shape(Builder& b, TensorId x, TensorType type, TensorId output) {
    if (const Shape dims = b.dims(x); isStatic(dims) && output.isNone()) {
        return b.constant(Array::ofIntegers(type, {std::ssize(dims)}, dims));
    }
    return b.add(Opcode::SHAPE, {x}, {{"out_type", type}}, output);
}

TensorId reshape(Builder& b, TensorId x, const Shape& shape, bool allowZero, TensorId output) {
    const Sizes own = sizesOf(b, x);
    Sizes sizes;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        const bool copies = shape[i] == 0 && !allowZero;
        if (shape[i] < dynamicDim || (copies && i >= own.size()) ||
            std::count(shape.begin(), shape.end(), dynamicDim) > 1) {
            fail("{} cannot be reshaped to {}", formatShape(b.dims(x)), formatList(shape));
        }
        sizes.push_back(copies ? own[i] : Size(shape[i]));
    }
    const auto rest = std::find(shape.begin(), shape.end(), dynamicDim) - shape.begin();
    if (rest == std::ssize(shape)) {
        return reshapeTo(b, x, sizes, output);
    }
    // The rest is known if every dynamic size of the input is copied.
    Shape have = b.dims(x);
    Shape want = knownValues(sizes);
    for (std::size_t i = 0; i < want.size(); ++i) {
        if (shape[i] == 0 && want[i] == dynamicDim) {
            have[i] = want[i] = 1;
        }
    }
    want[rest] = 1;
    if (const std::int64_t total = elementCount(have).value_or(-1), part = elementCount(want).value_or(0);
        total >= 0) {
        if (part == 0 || total % part != 0) {
            fail("{} cannot be reshaped to {}", formatShape(b.dims(x)), formatList(shape));
        }
        sizes[rest] = total / part;
    }
    return reshapeTo(b, x, sizes, output);
}

TensorId reshapeTo(Builder& b, TensorId x, const Sizes& sizes, TensorId output) {
    const Shape known = knownValues(sizes);
    const auto unknown = std::count(known.begin(), known.end(), dynamicDim);
    if (unknown == 1 && output.isNone() && known == b.dims(x)) {
        return x;
    }
    if (unknown <= 1) {
        return emitReshape(b, x, known, output);
    }
    std::vector<TensorId> parts;
    for (const Size& size : sizes) {
        const bool takesTheRest = size.value == dynamicDim && !size.source.valid();
        parts.push_back(takesTheRest ? b.integers({dynamicDim}) : sizeTensor(b, size));
    }
    const TensorId result = b.add(Opcode::RESHAPE, {x, concat(b, parts, 0)}, {}, output);
    return output.isNone() ? withKnownSizes(b, result, known) : result;
}

TensorId flatten(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    const Shape dims = b.dims(x);
    const std::size_t cut = axis == std::ssize(dims) ? axis : axisOf(b, x, axis);
    const auto rows = elementCount(std::span(dims).first(cut));
    const auto columns = elementCount(std::span(dims).subspan(cut));
    if (rows || columns) {
        return reshapeTo(b, x, {rows.value_or(dynamicDim), columns.value_or(dynamicDim)}, output);
    }
    return reshapeTo(b, x, {product(b, std::span<const Size>(sizesOf(b, x)).first(cut)), dynamicDim}, output);
}

TensorId squeeze(Builder& b, TensorId x, const Axes& axes, TensorId output) {
    const Sizes own = sizesOf(b, x);
    const std::vector<bool> named = axisMask(axes, own.size());
    Sizes kept;
    for (std::size_t i = 0; i < own.size(); ++i) {
        if (named[i] && own[i].value != 1 && own[i].value != dynamicDim) {
            fail("dimension {} of {} cannot be squeezed: its size is not 1", i, formatShape(b.dims(x)));
        }
        if (axes.empty() ? own[i].value != 1 : !named[i]) {
            kept.push_back(own[i]);
        }
    }
    return reshapeTo(b, x, kept, output);
}

TensorId unsqueeze(Builder& b, TensorId x, const Axes& axes, TensorId output) {
    const Sizes own = sizesOf(b, x);
    const std::vector<bool> added = axisMask(axes, own.size() + axes.size());
    if (std::count(added.begin(), added.end(), true) != std::ssize(axes)) {
        fail("the axes {} repeat", formatList(axes));
    }
    Sizes sizes;
    auto next = own.begin();
    for (const bool isNew : added) {
        sizes.push_back(isNew ? Size(1) : *next++);
    }
    return reshapeTo(b, x, sizes, output);
}

TensorId transpose(Builder& b, TensorId x, const Axes& permutation, TensorId output) {
    const Delivery deliver(b, output);
    const Axes unchanged = axisRange(0, b.rank(x));
    Axes order = permutation.empty() ? Axes(unchanged.rbegin(), unchanged.rend()) : permutation;
    for (std::int64_t& axis : order) {
        axis = axisOf(b, x, axis);
    }
    if (order == unchanged) {
        return deliver(x);
    }
    if (const auto values = constantOf(b, x)) {
        return deliver(derivedConstant(b, x, values->transposed(order)));
    }
    return deliver(b.add(Opcode::TRANSPOSE, {x, b.integers(order)}));
}

TensorId moveAxis(Builder& b, TensorId x, std::int64_t from, std::int64_t to, TensorId output) {
    Axes order = axisRange(0, b.rank(x));
    order.erase(order.begin() + axisOf(b, x, from));
    order.insert(order.begin() + axisOf(b, x, to), axisOf(b, x, from));
    return transpose(b, x, order, output);
}

TensorId expand(Builder& b, TensorId x, const Sizes& sizes, TensorId output) {
    const Delivery deliver(b, output);
    Sizes target = sizesOf(b, x);
    bool grows = sizes.size() > target.size();
    target.insert(target.begin(), grows ? sizes.size() - target.size() : 0, Size(1));
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        const Size& wanted = sizes[i];
        Size& size = target[target.size() - sizes.size() + i];
        if (wanted.value == 1 || (wanted.value == dynamicDim && size.value > 1) ||
            (wanted.value >= 0 && wanted.value == size.value)) {
            continue;
        }
        if (size.value != 1 && size.value != dynamicDim) {
            fail("{} cannot be expanded to {}", formatShape(b.dims(x)), formatShape(knownValues(sizes)));
        }
        const bool bothDynamic = size.value == dynamicDim && wanted.value == dynamicDim;
        size = bothDynamic ? Size(max(b, sizeTensor(b, size), sizeTensor(b, wanted)), std::nullopt) : wanted;
        grows = true;
    }
    if (!grows) {
        return deliver(x);
    }
    return deliver(
        withKnownSizes(b, b.add(Opcode::BROADCAST_TO, {x, sizesTensor(b, target)}), knownValues(target)));
}

TensorId depthToSpace(Builder& b, TensorId x, std::int64_t blockSize, BlockOrder order, TensorId output) {
    const Delivery deliver(b, output);
    const std::int64_t cells = checkedMultiply(blockSize, blockSize).value_or(0);
    if (b.rank(x) != 4 || blockSize < 1 || cells == 0 || staticSize(b, x, 1, "depth to space") % cells != 0) {
        fail("depth to space cannot make blocks of {} from {}", blockSize, formatShape(b.dims(x)));
    }
    if (blockSize == 1) {
        return deliver(x);
    }
    TensorId image = moveAxis(b, x, 1, 3);
    if (order == BlockOrder::ColumnRowDepth) {
        const std::int64_t channels = b.dims(x)[1];
        const Array inOrder = Array::ofIntegers(TensorType::INT32, {channels / cells, cells},
                                                axisRange(0, narrow<int>(channels)));
        image = gather(b, image, b.constant(inOrder.transposed({1, 0}).reshaped({channels})), 3);
    }
    return deliver(moveAxis(b, b.add(Opcode::DEPTH_TO_SPACE, {image}, {{"block_size", blockSize}}), 3, 1));
}

} // namespace circlet::build
