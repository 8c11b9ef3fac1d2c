// Matrix products whose operands are both computed, which XNNPACK lacks. Eigen is slow to compile, so
// it stays out of the headers.
#include "core/base/checked.h"
#include "core/run/fast/families.h"
#include "core/run/kernels/matrix.h"

#include <Eigen/Core>

#include <algorithm>

namespace circlet::run {
namespace {

using RowMajorMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using MatrixView = Eigen::Map<const RowMajorMatrix>;

class EigenBatchMatMul final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        const auto isFit = [](const Value* value) {
            return value->type() == TensorType::FLOAT32 && value->size() > 0;
        };
        if (!isFit(&call.input(0)) || !isFit(&call.input(1)) || !isFit(&call.output())) {
            return false;
        }
        batch_ = std::make_unique<MatrixBatch>(call);
        return true;
    }

    /// Each product is cut into bands of columns, so that one large product keeps every core busy too.
    void invoke(const KernelCall& call) override {
        const std::int64_t bands = divideRoundingUp(batch_->columns, bandWidth);
        const std::int64_t work = checkedMultiply(call.output().size(), batch_->depth).value_or(INT64_MAX);
        call.context->threads.forEach(std::ssize(batch_->pairs) * bands, work, [&](std::int64_t task) {
            if (!call.context->progress.cancelled()) {
                multiplyBand(call, task / bands, task % bands * bandWidth);
            }
        });
        call.checkCancelled();
    }

    std::string_view library() const override { return "Eigen"; }

private:
    static constexpr std::int64_t bandWidth = 128;

    void multiplyBand(const KernelCall& call, std::int64_t product, std::int64_t firstColumn) const {
        const MatrixBatch& batch = *batch_;
        const MatrixBatch::Pair& pair = batch.pairs[static_cast<std::size_t>(product)];
        const MatrixView left(call.input(0).data<float>() + pair.left, call.input(0).dim(-2),
                              call.input(0).dim(-1));
        const MatrixView right(call.input(1).data<float>() + pair.right, call.input(1).dim(-2),
                               call.input(1).dim(-1));
        Eigen::Map<RowMajorMatrix> result(call.output().data<float>() + product * batch.rows * batch.columns,
                                          batch.rows, batch.columns);
        const std::int64_t width = std::min(bandWidth, batch.columns - firstColumn);
        // A transposed left side is rare, and copying it halves the code that Eigen instantiates.
        const RowMajorMatrix copy =
            batch.leftTransposed ? RowMajorMatrix(left.transpose()) : RowMajorMatrix();
        const MatrixView rows(batch.leftTransposed ? copy.data() : left.data(), batch.rows, batch.depth);
        if (batch.rightTransposed) {
            result.middleCols(firstColumn, width).noalias() =
                rows * right.middleRows(firstColumn, width).transpose();
        } else {
            result.middleCols(firstColumn, width).noalias() = rows * right.middleCols(firstColumn, width);
        }
    }

    std::unique_ptr<MatrixBatch> batch_;
};

} // namespace

void addEigenProducts(Registry& registry) {
    registry.addFast(Opcode::BATCH_MATMUL, makeKernel<EigenBatchMatMul>);
}

} // namespace circlet::run
