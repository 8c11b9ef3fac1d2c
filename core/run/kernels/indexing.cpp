// Operators that read or write at indices which come from data, so every index is checked.
#include "core/run/engine/convert.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/lines.h"

#include <algorithm>

namespace circlet::run {
namespace {

void gatherAlong(const Value& table, const Value& indices, const Value& output, std::size_t axis,
                 std::size_t batchAxes) {
    const std::vector<std::int64_t> picks = integersOf(indices);
    const std::int64_t choices = table.shape()[axis];
    const std::int64_t width = table.extent(axis + 1, table.shape().size());
    const std::int64_t picksPerBatch = indices.extent(batchAxes, indices.shape().size());
    const std::int64_t rowsPerBatch = table.extent(batchAxes, axis);
    std::int64_t at = 0;
    for (std::int64_t row = 0; row < table.extent(0, axis); ++row) {
        for (std::int64_t i = 0; i < picksPerBatch; ++i, at += width) {
            const std::int64_t position = row / rowsPerBatch * picksPerBatch + i;
            checkIndex(position, std::ssize(picks));
            const std::int64_t pick = picks[static_cast<std::size_t>(position)];
            checkIndex(pick, choices);
            copyElements(table, (row * choices + pick) * width, output, at, width);
        }
    }
}

void gather(const KernelCall& call) {
    const Value& indices = call.input(1);
    const std::int64_t batchAxes = call.options.integer("batch_dims");
    gatherAlong(call.input(), indices, call.output(), call.input().axisIndex(call.options.integer("axis")),
                static_cast<std::size_t>(batchAxes < 0 ? batchAxes + indices.rank() : batchAxes));
}

/// A quantised table gives floats if the output is float.
void embeddingLookup(const KernelCall& call) {
    const Value& table = call.input(1);
    Value converted;
    if (table.type() != call.output().type()) {
        converted = convertedTo(call.output().type(), table, call.budget());
    }
    gatherAlong(table.type() == call.output().type() ? table : converted, call.input(0), call.output(),
                table.axisIndex(0), 0);
}

/// Where the slices of `value` start that tuples of `depth` coordinates name.
std::vector<std::int64_t> sliceStarts(const Value& value, const Value& indices, std::int64_t depth) {
    if (depth > value.rank()) {
        fail("{} coordinates are too many for shape {}", depth, formatShape(value.shape()));
    }
    const std::vector<std::int64_t> coordinates = integersOf(indices);
    const Shape strides = stridesOf(value.shape());
    const std::int64_t count = depth > 0 ? indices.size() / depth : indices.extent(0, indices.axisIndex(-1));
    std::vector<std::int64_t> starts(static_cast<std::size_t>(count));
    auto coordinate = coordinates.begin();
    for (std::int64_t& start : starts) {
        for (std::size_t axis = 0; std::cmp_less(axis, depth); ++axis, ++coordinate) {
            checkIndex(*coordinate, value.shape()[axis]);
            start += *coordinate * strides[axis];
        }
    }
    return starts;
}

std::int64_t sliceWidth(const Value& value, std::int64_t depth) {
    return value.extent(static_cast<std::size_t>(depth), value.shape().size());
}

void gatherNd(const KernelCall& call) {
    const std::int64_t depth = call.input(1).dim(-1);
    const std::int64_t width = sliceWidth(call.input(), depth);
    std::int64_t at = 0;
    for (const std::int64_t start : sliceStarts(call.input(), call.input(1), depth)) {
        copyElements(call.input(), start, call.output(), std::exchange(at, at + width), width);
    }
}

/// Updates of one place add up.
void scatterNd(const KernelCall& call) {
    Value& output = call.output();
    const std::int64_t depth = call.input(0).dim(-1);
    const std::int64_t width = sliceWidth(output, depth);
    const std::vector<std::int64_t> starts = sliceStarts(output, call.input(0), depth);
    requireSize(call.input(1), std::ssize(starts) * width, "updates");
    fillWithZero(output);
    visitNumbers(output, [&]<class T>(T) {
        const T* update = call.input(1).data<T>();
        for (const std::int64_t start : starts) {
            T* target = output.data<T>() + start;
            std::transform(target, target + width, std::exchange(update, update + width), target, plus);
        }
    });
}

void fillWithElement(const Value& value, const Value& element) {
    copyView({value.size()}, {element, {0}}, {value, {1}});
}

void sparseToDense(const KernelCall& call) {
    const Value& indices = call.input(0);
    const Value& values = call.input(2);
    fillWithElement(call.output(), call.input(3));
    std::int64_t next = 0;
    for (const std::int64_t at :
         sliceStarts(call.output(), indices, indices.rank() < 2 ? 1 : indices.dim(1))) {
        copyElements(values, values.size() == 1 ? 0 : next++, call.output(), at, 1);
    }
}

/// An index outside the depth leaves its line all off, by the operator's definition.
void oneHot(const KernelCall& call) {
    const Lines lines(call.output(), call.options.integer("axis"));
    requireSize(call.input(), lines.count, "indices");
    fillWithElement(call.output(), call.input(3));
    std::int64_t line = 0;
    for (const std::int64_t index : call.integers(0)) {
        if (index >= 0 && index < lines.length) {
            copyElements(call.input(2), 0, call.output(), lines.start(line) + index * lines.stride, 1);
        }
        ++line;
    }
}

} // namespace

void addIndexingKernels(Registry& registry) {
    registry.add(Opcode::GATHER, Operands::Elements, gather);
    registry.add(Opcode::EMBEDDING_LOOKUP, Operands::Elements, embeddingLookup);
    registry.add(Opcode::GATHER_ND, Operands::Elements, gatherNd);
    registry.add(Opcode::SCATTER_ND, Operands::Numbers, scatterNd);
    registry.add(Opcode::SPARSE_TO_DENSE, Operands::Elements, sparseToDense);
    registry.add(Opcode::ONE_HOT, Operands::Elements, oneHot);
}

} // namespace circlet::run
