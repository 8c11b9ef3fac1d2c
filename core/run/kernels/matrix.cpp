#include "core/run/kernels/matrix.h"

#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/weighted.h"

#include <numeric>

namespace circlet::run {
namespace {

Shape batchShapeOf(const Value& matrices) {
    return {matrices.shape().begin(), matrices.shape().begin() + std::ptrdiff_t(matrices.axisIndex(-2))};
}

Array withLastAxesSwapped(const Value& matrices) {
    std::vector<std::int64_t> order(matrices.shape().size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[matrices.axisIndex(-1)], order[matrices.axisIndex(-2)]);
    return matrices.sharedArray().transposed(order);
}

/// [rows, depth] times the transpose of [columns, depth].
template <class T>
void multiplyRows(const KernelCall& call, const T* left, const T* right, T* product,
                  const std::array<std::int64_t, 3>& sizes) {
    const auto [rows, depth, columns] = sizes;
    for (std::int64_t row = 0; row < rows; ++row) {
        call.checkCancelled();
        for (std::int64_t column = 0; column < columns; ++column) {
            *product++ = dot(left + row * depth, right + column * depth, depth);
        }
    }
}

class FullyConnected final : public WeightedKernel {
    void arrange(const KernelCall& call, Value& weights) const override {
        using Layout = FullyConnectedOptionsWeightsFormat;
        const auto layout = call.options.choice<Layout>("weights_format");
        if (layout == Layout::SHUFFLED16x1FLOAT32) {
            const Array blocks = weights.sharedArray().reshaped({weights.dim(0) / 16, weights.dim(1), 16});
            weights.hold(blocks.transposed({0, 2, 1}).reshaped(weights.shape()));
        } else if (layout != Layout::DEFAULT) {
            fail("there is no kernel for this weights_format");
        }
    }

    void accumulate(const KernelCall& call, const Value& input, const Value& weights,
                    Value& sums) const override {
        const std::int64_t units = sums.dim(-1);
        const std::int64_t rows = sums.size() / units;
        const std::int64_t depth = weights.dim(-1);
        requireSize(input, rows * depth, "the input");
        requireSize(weights, units * depth, "the weights");
        visitFloats(sums, [&]<class T>(T) {
            multiplyRows(call, input.data<T>(), weights.data<T>(), sums.data<T>(), {rows, depth, units});
        });
    }
};

class BatchMatMul final : public WeightedKernel {
    void arrange(const KernelCall& call, Value& right) const override {
        if (!call.options.flag("adjoint_rhs")) {
            right.hold(withLastAxesSwapped(right));
        }
    }

    void accumulate(const KernelCall& call, const Value& input, const Value& right,
                    Value& sums) const override {
        const MatrixBatch batch(call);
        Value transposed(input.type());
        if (batch.leftTransposed) {
            transposed.hold(withLastAxesSwapped(input));
        }
        const Value& left = batch.leftTransposed ? transposed : input;
        visitFloats(sums, [&]<class T>(T) {
            T* product = sums.data<T>();
            for (const MatrixBatch::Pair& pair : batch.pairs) {
                multiplyRows(call, left.data<T>() + pair.left, right.data<T>() + pair.right, product,
                             {batch.rows, batch.depth, batch.columns});
                product += batch.rows * batch.columns;
            }
        });
    }
};

} // namespace

MatrixBatch::MatrixBatch(const KernelCall& call)
    : leftTransposed(call.options.flag("adjoint_lhs")), rightTransposed(call.options.flag("adjoint_rhs")),
      rows(call.output().dim(-2)), depth(call.input(0).dim(leftTransposed ? -2 : -1)),
      columns(call.output().dim(-1)) {
    const Value& left = call.input(0);
    const Value& right = call.input(1);
    if (left.dim(-1) * left.dim(-2) != rows * depth || right.dim(-1) * right.dim(-2) != depth * columns) {
        fail("matrices of shapes {} and {} cannot be multiplied", formatShape(left.shape()),
             formatShape(right.shape()));
    }
    const Shape shape = batchShapeOf(call.output());
    for (Walk walk(shape, {broadcastStrides(batchShapeOf(left), shape),
                           broadcastStrides(batchShapeOf(right), shape)});
         !walk.done(); walk.next()) {
        for (std::int64_t i = 0; i < walk.length(); ++i) {
            pairs.push_back({(walk.offset(0) + i * walk.step(0)) * rows * depth,
                             (walk.offset(1) + i * walk.step(1)) * depth * columns});
        }
    }
}

void addMatrixKernels(Registry& registry) {
    registry.addReference(Opcode::FULLY_CONNECTED, makeKernel<FullyConnected>);
    registry.addReference(Opcode::BATCH_MATMUL, makeKernel<BatchMatMul>);
}

} // namespace circlet::run
