// The calls of shapes.h, each a formula with its ends given by id.
#include "core/base/text.h"
#include "core/builder/formula/delivery.h"
#include "core/builder/formula/images.h"
#include "core/builder/formula/indexing.h"

namespace circlet::build {
namespace {

using formula::Delivery;
using formula::Value;

formula::Sizes inFormula(Builder& b, std::span<const Size> sizes) {
    formula::Sizes all;
    for (const Size& size : sizes) {
        const Value source(b, size.source);
        if (size.value != dynamicDim || !source) {
            all.emplace_back(size.value);
        } else {
            all.push_back(size.axis ? sizeOf(source, *size.axis)
                                    : formula::Size(formula::reshape(source, {})));
        }
    }
    return all;
}

/// For the calls in which -1 does not stand for the rest.
formula::Sizes definiteSizes(Builder& b, std::span<const Size> sizes) {
    formula::Sizes all = inFormula(b, sizes);
    if (std::ranges::any_of(all, [](const formula::Size& size) { return size.is(dynamicDim); })) {
        fail("a size is neither known nor tied to a tensor");
    }
    return all;
}

std::vector<TensorId> deliverAll(Builder& b, const std::vector<TensorId>& outputs,
                                 const std::function<formula::Values()>& emit) {
    std::vector<Delivery> deliveries;
    for (const TensorId output : outputs) {
        deliveries.emplace_back(b, output);
    }
    const formula::Values results = emit();
    if (!outputs.empty() && outputs.size() != results.size()) {
        fail("{} cannot be written to {}", counted(std::ssize(results), "piece"),
             counted(std::ssize(outputs), "output"));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        deliveries[i](results[i]);
    }
    return outputs.empty() ? idsOf(results) : outputs;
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
    return vectorOf(Value(b, {}), definiteSizes(b, sizes)).id();
}

Size product(Builder& b, std::span<const Size> sizes) {
    const formula::Size size = formula::product(definiteSizes(b, sizes));
    return size.isFixed() ? Size(size.fixed()) : Size(size.source().id(), size.axis());
}

int axisOf(const Builder& b, TensorId x, std::int64_t axis) {
    return static_cast<int>(formula::axisAmong(axis, b.rank(x)));
}

TensorId shape(Builder& b, TensorId x, TensorType type, TensorId output) {
    return output.isNone() ? formula::shapeOf({b, x}, type).id()
                           : b.add(Opcode::SHAPE, {x}, {{"out_type", type}}, output);
}

TensorId reshape(Builder& b, TensorId x, const Shape& shape, bool allowZero, TensorId output) {
    formula::Sizes sizes = formula::sizesOf(shape);
    for (std::int64_t axis = 0; axis < std::ssize(sizes) && !allowZero; ++axis) {
        if (sizes[axis].is(0)) {
            sizes[axis] = formula::sizeOf({b, x}, axisOf(b, x, axis));
        }
    }
    return Delivery(b, output)(formula::reshape({b, x}, sizes));
}

TensorId expand(Builder& b, TensorId x, const Sizes& sizes, TensorId output) {
    return Delivery(b, output)(formula::expand({b, x}, definiteSizes(b, sizes)));
}

TensorId reshapeTo(Builder& b, TensorId x, const Sizes& sizes, TensorId output) {
    return Delivery(b, output)(formula::reshape({b, x}, inFormula(b, sizes)));
}

TensorId flatten(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    return Delivery(b, output)(formula::flattenAt({b, x}, axis));
}

TensorId squeeze(Builder& b, TensorId x, const Axes& axes, TensorId output) {
    return Delivery(b, output)(axes.empty() ? formula::squeezeAll({b, x}) : formula::squeeze({b, x}, axes));
}

TensorId unsqueeze(Builder& b, TensorId x, const Axes& axes, TensorId output) {
    return Delivery(b, output)(formula::unsqueezeAll({b, x}, axes));
}

TensorId transpose(Builder& b, TensorId x, const Axes& permutation, TensorId output) {
    return Delivery(b, output)(permutation.empty() ? formula::transposed({b, x})
                                                   : formula::permute({b, x}, permutation));
}

TensorId moveAxis(Builder& b, TensorId x, std::int64_t from, std::int64_t to, TensorId output) {
    return Delivery(b, output)(formula::moveAxis({b, x}, axisOf(b, x, from), to));
}

TensorId depthToSpace(Builder& b, TensorId x, std::int64_t blockSize, BlockOrder order, TensorId output) {
    return Delivery(b, output)(formula::depthToSpace({b, x}, blockSize, order));
}

TensorId slice(Builder& b, TensorId x, const std::vector<Range>& ranges, TensorId output) {
    return Delivery(b, output)(formula::slice({b, x}, ranges));
}

TensorId pad(Builder& b, TensorId x, const PadOptions& options, TensorId output) {
    return Delivery(b, output)(formula::pad({b, x}, options));
}

TensorId gather(Builder& b, TensorId x, TensorId indices, std::int64_t axis, TensorId output) {
    return Delivery(b, output)(formula::gather({b, x}, axis, {b, indices}));
}

TensorId concat(Builder& b, const std::vector<TensorId>& inputs, std::int64_t axis, TensorId output) {
    return Delivery(b, output)(formula::concat(formula::valuesOf(b, inputs), axis));
}

std::vector<TensorId> split(Builder& b, TensorId x, std::int64_t axis, const Shape& sizes,
                            const std::vector<TensorId>& outputs) {
    return deliverAll(b, outputs, [&] { return formula::splitExactly({b, x}, axis, sizes); });
}

std::vector<TensorId> splitEvenly(Builder& b, TensorId x, std::int64_t axis, std::int64_t count,
                                  const std::vector<TensorId>& outputs) {
    return deliverAll(b, outputs, [&] { return formula::splitEvenly({b, x}, axis, count); });
}

TensorId wrapIndices(Builder& b, TensorId indices, TensorId x, std::int64_t axis) {
    return formula::wrapped({b, indices}, formula::sizeOf({b, x}, axisOf(b, x, axis))).id();
}

TensorId gatherElements(Builder& b, TensorId x, TensorId indices, std::int64_t axis, TensorId output) {
    const TensorId plain = b.model().isConstant(indices) ? wrapIndices(b, indices, x, axis) : indices;
    return Delivery(b, output)(formula::gatherElements({b, x}, axis, {b, plain}));
}

TensorId reduce(Builder& b, Opcode opcode, TensorId x, const std::optional<Axes>& axes, bool keepDims,
                TensorId output) {
    return Delivery(b, output)(
        formula::reduce(opcode, {b, x}, axes.value_or(formula::axesFrom(0, b.rank(x))), keepDims));
}

TensorId reduceMean(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims, TensorId output) {
    return reduce(b, Opcode::MEAN, x, axes, keepDims, output);
}

TensorId reduceSum(Builder& b, TensorId x, const std::optional<Axes>& axes, bool keepDims, TensorId output) {
    return reduce(b, Opcode::SUM, x, axes, keepDims, output);
}

} // namespace circlet::build
