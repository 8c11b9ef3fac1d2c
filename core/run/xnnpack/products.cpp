// Debian 12's XNNPACK has no product of two computed matrices. So each right side is packed as the weights of
// a FULLY_CONNECTED, which pays if enough rows meet it.
#include "core/base/checked.h"
#include "core/run/kernels/matrix.h"
#include "core/run/xnnpack/kernel.h"

namespace circlet::run {
namespace {

class XnnpackBatchMatMul final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        constexpr std::int64_t leastRows = 16;
        constexpr std::int64_t leastWork = 50'000;
        const Value& output = call.output();
        if (output.type() != TensorType::FLOAT32 || !haveXnnpackType(call.input(0), output) ||
            !haveXnnpackType(call.input(1), output) || !suitsXnnpack(call)) {
            return false;
        }
        const MatrixBatch& batch = batch_.emplace(call);
        work_ = checkedMultiply(batch.rows * batch.columns, batch.depth).value_or(INT64_MAX);
        return !batch.leftTransposed && batch.rows >= leastRows && work_ >= leastWork;
    }

    void invoke(const KernelCall& call) override {
        const Reservation packed(call.budget(),
                                 static_cast<std::uint64_t>(batch_->depth * batch_->columns) * sizeof(float),
                                 "a packed matrix");
        succeeded_ = hasFiniteInputs(call);
        for (std::size_t product = 0; succeeded_ && product < batch_->pairs.size(); ++product) {
            for (std::int64_t row = 0; succeeded_ && row < batch_->rows; row += bandRows) {
                call.checkCancelled();
                call.context->threads.share(
                    work_, [&](pthreadpool_t pool) { succeeded_ = multiplyBand(call, product, row, pool); });
            }
        }
        if (!succeeded_) {
            prepareReferenceKernel(call)->invoke(call);
        }
        call.output().knownFinite = succeeded_;
    }

    std::string_view library() const override { return succeeded_ ? "XNNPACK" : "reference"; }

private:
    /// A run can be cancelled between two bands.
    static constexpr std::int64_t bandRows = 512;

    static Value floatsAt(const Value& matrices, std::int64_t first) {
        Value matrix;
        matrix.placeAt(reinterpret_cast<std::uint8_t*>(matrices.data<float>() + first));
        return matrix;
    }

    bool multiplyBand(const KernelCall& call, std::size_t product, std::int64_t firstRow,
                      pthreadpool_t pool) const {
        const MatrixBatch& batch = *batch_;
        const std::int64_t rows = std::min(bandRows, batch.rows - firstRow);
        const Value left = floatsAt(call.input(0), batch.pairs[product].left + firstRow * batch.depth);
        const Value right = floatsAt(call.input(1), batch.pairs[product].right);
        const Value result = floatsAt(
            call.output(), (static_cast<std::int64_t>(product) * batch.rows + firstRow) * batch.columns);
        XnnpackGraph graph;
        if (graph.get() == nullptr) {
            return false;
        }
        const std::uint32_t input = graph.input(left, {rows, batch.depth});
        const std::uint32_t output = graph.output(result, {rows, batch.columns});
        const std::uint32_t weights = graph.constant(right, {call.input(1).dim(-2), call.input(1).dim(-1)});
        if (xnn_define_fully_connected(graph.get(), -INFINITY, INFINITY, input, weights, XNN_INVALID_VALUE_ID,
                                       output, batch.rightTransposed ? 0 : XNN_FLAG_TRANSPOSE_WEIGHTS) !=
            xnn_status_success) {
            return false;
        }
        XnnpackRuntime runtime = graph.finish(pool);
        return runtime && runtime.run();
    }

    std::optional<MatrixBatch> batch_;
    std::int64_t work_ = 0;
    bool succeeded_ = true;
};

} // namespace

void addXnnpackProducts(Registry& registry) {
    registry.addFast(Opcode::BATCH_MATMUL, makeKernel<XnnpackBatchMatMul>);
}

} // namespace circlet::run
