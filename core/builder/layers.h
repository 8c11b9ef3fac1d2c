// Convolution, pooling, matrix product and normalisation. elementwise.h states the conventions.
#pragma once

#include "core/builder/shapes.h"

namespace [[gnu::visibility("default")]] circlet {
namespace build {

/// NCHW with OIHW weights, as in ONNX and PyTorch, or NHWC with OHWI weights, as in Circle.
enum class Layout : std::uint8_t { ChannelsFirst, ChannelsLast };

/// Each list has one entry for each spatial dimension; an empty one means 1 or no padding throughout.
struct Window {
    Shape strides;
    Shape dilations;
    Shape padBefore;
    Shape padAfter;
    Layout layout = Layout::ChannelsFirst;
};

/// One to three spatial dimensions. The number of groups follows from the shapes. `bias` may be none.
TensorId conv(Builder& b, TensorId x, TensorId weights, TensorId bias = {}, const Window& window = {},
              TensorId output = {});

struct TransposedConvOptions {
    /// Its padding is cut from the result; a negative amount adds zeros.
    Window window;
    /// Added at the end of each spatial dimension.
    Shape outputPadding;
    std::int64_t groups = 1;
};
/// One or two spatial dimensions. Weights are [in, out / groups, ...], or OHWI with `ChannelsLast`.
TensorId convTransposed(Builder& b, TensorId x, TensorId weights, TensorId bias = {},
                        const TransposedConvOptions& options = {}, TensorId output = {});

struct PoolOptions {
    Shape kernel;
    Window window;
    /// Rounds the output's size up, but starts no window beyond the input.
    bool ceilMode = false;
    /// Whether an average divides by the padding too.
    bool countPadding = false;
};
/// Any number of spatial dimensions.
TensorId maxPool(Builder& b, TensorId x, const PoolOptions& options, TensorId output = {});
TensorId averagePool(Builder& b, TensorId x, const PoolOptions& options, TensorId output = {});

struct MatmulOptions {
    bool transposeLeft = false;
    bool transposeRight = false;
    TensorId bias;
};
/// As NumPy's, vectors included. With a constant matrix on the right it is a FULLY_CONNECTED, which with
/// `transposeRight` takes the weights as they are, unread.
TensorId matmul(Builder& b, TensorId left, TensorId right, const MatmulOptions& options = {},
                TensorId output = {});

/// Vectors along the channels. Scale and bias may be none.
struct BatchStatistics {
    TensorId scale;
    TensorId bias;
    TensorId mean;
    TensorId variance;
    double epsilon = 1e-5;
    std::int64_t channelAxis = 1;
};
TensorId batchNorm(Builder& b, TensorId x, const BatchStatistics& statistics, TensorId output = {});

struct NormOptions {
    /// Either may be none; both broadcast to the input.
    TensorId scale;
    TensorId bias;
    double epsilon = 1e-5;
    /// The dimensions from this one on are normalised together.
    std::int64_t axis = -1;
};
TensorId layerNorm(Builder& b, TensorId x, const NormOptions& options = {}, TensorId output = {});
TensorId rmsNorm(Builder& b, TensorId x, const NormOptions& options = {}, TensorId output = {});

struct LrnOptions {
    std::int64_t size = 5;
    double alpha = 1e-4;
    double beta = 0.75;
    double bias = 1;
    std::int64_t channelAxis = 1;
};
/// x / (bias + alpha / size * sum of squares over `size` channels) ^ beta
TensorId lrn(Builder& b, TensorId x, const LrnOptions& options = {}, TensorId output = {});

TensorId softmax(Builder& b, TensorId x, std::int64_t axis = -1, TensorId output = {});
TensorId logSoftmax(Builder& b, TensorId x, std::int64_t axis = -1, TensorId output = {});

} // namespace build
} // namespace circlet
