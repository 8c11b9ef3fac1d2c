#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/weighted.h"
#include "core/run/kernels/window.h"

namespace circlet::run {
namespace {

/// The spatial dimensions of a filter that has channels at both ends.
Shape windowSizeOf(const Value& filter) {
    if (filter.rank() < 4) {
        fail("the filter has shape {}, which has no window", formatShape(filter.shape()));
    }
    return {filter.shape().begin() + 1, filter.shape().end() - 1};
}

/// Calls `visit` with each position of the window and each of its taps that lie inside the input.
template <class Visit>
void forEachTap(const KernelCall& call, const Window& window, Visit visit) {
    std::vector<Tap> taps;
    for (std::int64_t position = 0; position < window.positionCount(); ++position) {
        call.checkCancelled();
        window.tapsAt(position, taps);
        for (const Tap& tap : taps) {
            visit(position, tap);
        }
    }
}

[[noreturn]] void failOnChannels(const Value& input, const Value& filter) {
    fail("a filter of shape {} does not fit an input of shape {}", formatShape(filter.shape()),
         formatShape(input.shape()));
}

/// A 3-D filter is stored with its window in front of its channels.
class FilterKernel : public WeightedKernel {
    void arrange(const KernelCall& call, Value& filter) const override {
        if (const int axis = call.definition->quantization.weightAxis.value_or(0); axis > 0) {
            filter.hold(filter.sharedArray().transposed({axis, 0, 1, 2, axis == 3 ? 4 : 3}));
        }
    }
};

/// The filter is [output channels, window..., input channels of one group].
class Convolution final : public FilterKernel {
    void accumulate(const KernelCall& call, const Value& input, const Value& filter,
                    Value& sums) const override {
        const Window window(call, input, sums, windowSizeOf(filter));
        const std::int64_t depth = filter.dim(-1);
        const std::int64_t inputChannels = input.dim(-1);
        const std::int64_t channels = sums.dim(-1);
        const std::int64_t groups = depth > 0 && inputChannels % depth == 0 ? inputChannels / depth : 0;
        if (groups == 0 || channels % groups != 0 || filter.dim(0) != channels) {
            failOnChannels(input, filter);
        }
        const std::int64_t filterSize = window.tapCount() * depth;
        visitFloats(sums, [&]<class T>(T) {
            forEachTap(call, window, [&](std::int64_t position, const Tap& tap) {
                const T* pixel = input.data<T>() + tap.source * inputChannels;
                const T* weights = filter.data<T>() + tap.index * depth;
                T* sum = sums.data<T>() + position * channels;
                for (std::int64_t group = 0; group < groups; ++group, pixel += depth) {
                    for (const T* end = sum + channels / groups; sum != end; weights += filterSize) {
                        *sum++ += dot(pixel, weights, depth);
                    }
                }
            });
        });
    }
};

/// The filter is [1, height, width, output channels].
class DepthwiseConvolution final : public WeightedKernel {
    void accumulate(const KernelCall& call, const Value& input, const Value& filter,
                    Value& sums) const override {
        const Window window(call, input, sums, windowSizeOf(filter));
        const std::int64_t inputChannels = input.dim(-1);
        const std::int64_t channels = sums.dim(-1);
        if (inputChannels == 0 || channels % inputChannels != 0 ||
            filter.size() != window.tapCount() * channels) {
            failOnChannels(input, filter);
        }
        const std::int64_t multiplier = channels / inputChannels;
        visitFloats(sums, [&]<class T>(T) {
            forEachTap(call, window, [&](std::int64_t position, const Tap& tap) {
                const T* pixel = input.data<T>() + tap.source * inputChannels;
                const T* weights = filter.data<T>() + tap.index * channels;
                T* sum = sums.data<T>() + position * channels;
                for (std::int64_t channel = 0; channel < inputChannels; ++channel) {
                    for (std::int64_t copy = 0; copy < multiplier; ++copy) {
                        *sum++ += pixel[channel] * *weights++;
                    }
                }
            });
        });
    }
};

/// The window slides over the output, and each input pixel is spread over the pixels that it covers.
class TransposedConvolution final : public FilterKernel {
    void accumulate(const KernelCall& call, const Value& input, const Value& filter,
                    Value& sums) const override {
        const Window window(call, sums, input, windowSizeOf(filter));
        const std::int64_t depth = input.dim(-1);
        const std::int64_t channels = sums.dim(-1);
        if (filter.dim(-1) != depth || filter.dim(0) != channels) {
            failOnChannels(input, filter);
        }
        const std::int64_t filterSize = window.tapCount() * depth;
        visitFloats(sums, [&]<class T>(T) {
            forEachTap(call, window, [&](std::int64_t position, const Tap& tap) {
                const T* pixel = input.data<T>() + position * depth;
                const T* weights = filter.data<T>() + tap.index * depth;
                T* sum = sums.data<T>() + tap.source * channels;
                for (std::int64_t channel = 0; channel < channels; ++channel) {
                    sum[channel] += dot(pixel, weights + channel * filterSize, depth);
                }
            });
        });
    }
};

} // namespace

void addConvolutionKernels(Registry& registry) {
    registry.addReference(Opcode::CONV_2D, makeKernel<Convolution>);
    registry.addReference(Opcode::CONV_3D, makeKernel<Convolution>);
    registry.addReference(Opcode::CONV_3D_TRANSPOSE, makeKernel<TransposedConvolution>);
    registry.addReference(Opcode::DEPTHWISE_CONV_2D, makeKernel<DepthwiseConvolution>);
    registry.addReference(Opcode::TRANSPOSE_CONV, makeKernel<TransposedConvolution>);
}

} // namespace circlet::run
