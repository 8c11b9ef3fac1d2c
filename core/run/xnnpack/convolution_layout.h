// Which convolutions XNNPACK takes, and in what form. FULLY_CONNECTED goes as a 1×1 convolution, which is the
// same matrix product and the only form that takes a scale for each channel.
#pragma once

#include "core/run/kernels/weighted.h"
#include "core/run/kernels/window.h"

namespace circlet::run {

struct ConvolutionLayout {
    std::int64_t batches = 1;
    Slide height;
    Slide width;
    std::int64_t groups = 1;
    std::int64_t inputChannels = 0;
    std::int64_t outputChannels = 0;

    std::size_t inputsOfGroup() const { return static_cast<std::size_t>(inputChannels / groups); }
    std::size_t outputsOfGroup() const { return static_cast<std::size_t>(outputChannels / groups); }
    /// For one element of the output.
    std::int64_t products() const { return height.window * width.window * (inputChannels / groups); }
    std::int64_t work(const KernelCall& call) const;
    Shape filter() const { return {outputChannels, height.window, width.window, inputChannels / groups}; }
    Shape wideImage(std::int64_t channels) const { return {batches, height.input, width.input, channels}; }
    Shape narrowImage(std::int64_t channels) const {
        return {batches, height.output, width.output, channels};
    }
};

/// None to decline.
std::optional<ConvolutionLayout> convolutionLayout(const KernelCall& call);

/// In FLOAT32 or INT32, and zeros if the operator has none.
Value biasOf(const KernelCall& call);
/// What takes a channel's sums to steps of the output, as XNNPACK computes it.
float rescalingFactor(const WeightedOperands& operands, std::int64_t channel);
/// How far a TRANSPOSE_CONV's output reaches beyond what its input is spread over; negative if it is cut
/// short.
std::int64_t overhang(const Slide& slide);

} // namespace circlet::run
