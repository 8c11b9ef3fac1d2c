// The calls of layers.h and resize.h, each a formula with its ends given by id.
#include "core/builder/formula/layers.h"

#include "core/builder/formula/delivery.h"
#include "core/builder/formula/images.h"
#include "core/builder/formula/normalization.h"

namespace circlet::build {

using formula::Delivery;

TensorId conv(Builder& b, TensorId x, TensorId weights, TensorId bias, const Window& window,
              TensorId output) {
    return Delivery(b, output)(formula::conv({b, x}, {b, weights}, {b, bias}, window));
}

TensorId convTransposed(Builder& b, TensorId x, TensorId weights, TensorId bias,
                        const TransposedConvOptions& options, TensorId output) {
    return Delivery(b, output)(formula::convTransposed({b, x}, {b, weights}, {b, bias}, options));
}

TensorId maxPool(Builder& b, TensorId x, const PoolOptions& options, TensorId output) {
    return Delivery(b, output)(formula::pool({b, x}, false, options));
}

TensorId averagePool(Builder& b, TensorId x, const PoolOptions& options, TensorId output) {
    return Delivery(b, output)(formula::pool({b, x}, true, options));
}

TensorId resize(Builder& b, TensorId x, const ResizeOptions& options, TensorId output) {
    return Delivery(b, output)(formula::resize({b, x}, options));
}

TensorId matmul(Builder& b, TensorId left, TensorId right, const MatmulOptions& options, TensorId output) {
    return Delivery(b, output)(formula::matrixProduct({b, left}, {b, right}, options));
}

TensorId batchNorm(Builder& b, TensorId x, const BatchStatistics& statistics, TensorId output) {
    return Delivery(b, output)(formula::batchNorm({b, x}, statistics));
}

TensorId layerNorm(Builder& b, TensorId x, const NormOptions& options, TensorId output) {
    return Delivery(b, output)(formula::layerNorm({b, x}, options));
}

TensorId rmsNorm(Builder& b, TensorId x, const NormOptions& options, TensorId output) {
    return Delivery(b, output)(formula::rmsNorm({b, x}, options));
}

TensorId lrn(Builder& b, TensorId x, const LrnOptions& options, TensorId output) {
    return Delivery(b, output)(formula::lrn({b, x}, options));
}

TensorId softmax(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    return Delivery(b, output)(formula::softmax({b, x}, axis));
}

TensorId logSoftmax(Builder& b, TensorId x, std::int64_t axis, TensorId output) {
    return Delivery(b, output)(formula::logSoftmax({b, x}, axis));
}

} // namespace circlet::build
