// Debian 12's XNNPACK does not know AVX-512 VNNI, with which TFLite runs INT8 convolutions twice as fast.
// This kernel gives exactly the bytes that XNNPACK gives, so a result does not depend on which of them ran.
#include "core/base/checked.h"
#include "core/run/xnnpack/convolution_layout.h"
#include "core/run/xnnpack/kernel.h"

#ifdef __x86_64__

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#define CIRCLET_VNNI gnu::target("avx512f,avx512bw,avx512vl,avx512vnni,bmi2")

namespace circlet::run {
namespace {

/// One instruction multiplies four inputs by four weights for each of sixteen channels.
constexpr std::int64_t quad = 4;
constexpr std::int64_t lanes = 16;
/// So many pixels of the output have their sums in registers together.
constexpr std::int64_t tilePixels = 8;
constexpr std::int64_t mostTaskPixels = 32;
/// The windows of a task's pixels lie on the stack.
constexpr std::int64_t windowBytes = 64 << 10;
/// The instruction takes its inputs unsigned, so they are raised by this, and the bias makes up for it.
constexpr int raise = 128;

/// As `__m512i`, g++ 12 would copy each of them to another register and back in every round.
using Sums [[gnu::vector_size(64)]] = std::int32_t;

struct alignas(64) WeightQuads {
    std::array<std::int8_t, lanes * quad> bytes{};
};

struct alignas(64) ChannelBlock {
    std::array<std::int32_t, lanes> bias{};
    std::array<float, lanes> factor{};
};

[[CIRCLET_VNNI]] inline void copyRaised(const std::int8_t* from, std::int64_t count, std::uint8_t* to) {
    const __m512i signs = _mm512_set1_epi8(-raise);
    for (; count > 64; count -= 64, from += 64, to += 64) {
        _mm512_storeu_si512(to, _mm512_loadu_si512(from) ^ signs);
    }
    const __mmask64 rest = _bzhi_u64(UINT64_MAX, static_cast<unsigned>(count));
    _mm512_mask_storeu_epi8(to, rest, _mm512_maskz_loadu_epi8(rest, from) ^ signs);
}

class VnniConvolution final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        if (call.output().type() != TensorType::INT8 || !suitsXnnpack(call)) {
            return false;
        }
        const std::optional<ConvolutionLayout> layout = convolutionLayout(call);
        pixels_ = call.output().size() / call.output().dim(-1);
        if (!layout || layout->groups > 1 || pixels_ < tilePixels ||
            layout->products() > windowBytes / tilePixels) {
            return false;
        }
        layout_ = *layout;
        quads_ = divideRoundingUp(layout_.products(), quad);
        const WeightedOperands operands(call);
        padding_ = static_cast<std::uint8_t>(operands.input.zeroPoint() + raise);
        outputZero_ = static_cast<int>(operands.output.zeroPoint());
        const auto bounds = storedClampOf(call.activation(), operands.output).value();
        steps_ = {static_cast<float>(bounds.lowest - outputZero_),
                  static_cast<float>(bounds.highest - outputZero_)};
        pack(call, operands);
        return true;
    }

    void invoke(const KernelCall& call) override {
        const std::int64_t taskPixels =
            std::min(windowBytes / (quads_ * quad * tilePixels) * tilePixels, mostTaskPixels);
        const std::int8_t* input = call.input().data<std::int8_t>();
        std::int8_t* output = call.output().data<std::int8_t>();
        call.context->threads.forEach(divideRoundingUp(pixels_, taskPixels), layout_.work(call),
                                      [&](std::int64_t task) {
                                          const std::int64_t first = task * taskPixels;
                                          computePixels(input, first, std::min(taskPixels, pixels_ - first),
                                                        output + first * layout_.outputChannels);
                                      });
    }

    std::string_view library() const override { return "VNNI"; }

private:
    void pack(const KernelCall& call, const WeightedOperands& operands) {
        const auto blocks = static_cast<std::size_t>(divideRoundingUp(layout_.outputChannels, lanes));
        const auto quads = static_cast<std::size_t>(quads_);
        memory_ = Reservation(call.budget(), blocks * (quads * sizeof(WeightQuads) + sizeof(ChannelBlock)),
                              "packed weights");
        weights_.resize(blocks * quads);
        channels_.resize(blocks);
        const Value bias = biasOf(call);
        std::vector<std::int8_t> filter(quads * quad);
        for (std::int64_t channel = 0; channel < layout_.outputChannels; ++channel) {
            const auto block = static_cast<std::size_t>(channel / lanes);
            const auto lane = static_cast<std::size_t>(channel % lanes);
            std::copy_n(operands.weights.data<std::int8_t>() + channel * layout_.products(),
                        layout_.products(), filter.data());
            for (std::size_t index = 0; index < quads; ++index) {
                std::memcpy(&weights_[block * quads + index].bytes[lane * quad], &filter[index * quad], quad);
            }
            const std::int64_t ofPadding =
                padding_ * std::reduce(filter.begin(), filter.end(), std::int64_t{0});
            channels_[block].bias[lane] =
                static_cast<std::int32_t>(bias.data<std::int32_t>()[channel] - ofPadding);
            channels_[block].factor[lane] = rescalingFactor(operands, channel);
        }
    }

    [[CIRCLET_VNNI]] void computePixels(const std::int8_t* input, std::int64_t first, std::int64_t count,
                                        std::int8_t* output) const {
        alignas(64) std::array<std::uint8_t, windowBytes> windows;
        const std::int64_t length = quads_ * quad;
        std::fill_n(windows.data(), divideRoundingUp(count, tilePixels) * tilePixels * length, padding_);
        gatherWindows(input, first, count, windows.data());
        for (std::int64_t block = 0; block < std::ssize(channels_); block += 2) {
            for (std::int64_t pixel = 0; pixel < count; pixel += tilePixels) {
                const std::uint8_t* from = windows.data() + pixel * length;
                std::int8_t* to = output + pixel * layout_.outputChannels;
                if (block + 1 < std::ssize(channels_)) {
                    computeTile<2>(from, count - pixel, block, to);
                } else {
                    computeTile<1>(from, count - pixel, block, to);
                }
            }
        }
    }

    /// Lays out what each pixel reads in the order of the weights, and leaves the padding as it is.
    [[CIRCLET_VNNI]] void gatherWindows(const std::int8_t* input, std::int64_t first, std::int64_t count,
                                        std::uint8_t* windows) const {
        const Slide& height = layout_.height;
        const Slide& width = layout_.width;
        for (std::int64_t pixel = first; pixel < first + count;) {
            const std::int64_t line = pixel / width.output;
            const std::int64_t x = pixel % width.output;
            const std::int64_t inLine = std::min(width.output - x, first + count - pixel);
            for (std::int64_t row = 0; row < height.window; ++row) {
                if (const std::int64_t y = height.source(line % height.output, row);
                    y >= 0 && y < height.input) {
                    gatherRow(input + (line / height.output * height.input + y) * width.input *
                                          layout_.inputChannels,
                              x, x + inLine,
                              windows + (pixel - first) * quads_ * quad +
                                  row * width.window * layout_.inputChannels);
                }
            }
            pixel += inLine;
        }
    }

    /// One row of the windows of neighbouring pixels.
    [[CIRCLET_VNNI]] void gatherRow(const std::int8_t* line, std::int64_t x, std::int64_t end,
                                    std::uint8_t* to) const {
        const Slide width = layout_.width;
        const std::int64_t depth = layout_.inputChannels;
        for (const std::int64_t length = quads_ * quad; x < end; ++x, to += length) {
            if (const std::int64_t left = width.source(x, 0);
                width.dilation == 1 && left >= 0 && left + width.window <= width.input) {
                copyRaised(line + left * depth, width.window * depth, to);
                continue;
            }
            for (std::int64_t column = 0; column < width.window; ++column) {
                if (const std::int64_t source = width.source(x, column);
                    source >= 0 && source < width.input) {
                    copyRaised(line + source * depth, depth, to + column * depth);
                }
            }
        }
    }

    /// The loops over pixels and blocks must be unrolled for the sums to stay in registers.
    template <std::int64_t Blocks>
    [[CIRCLET_VNNI]] void computeTile(const std::uint8_t* windows, std::int64_t pixelsLeft,
                                      std::int64_t firstBlock, std::int8_t* output) const {
        const std::int64_t quads = quads_;
        const std::int64_t channels = layout_.outputChannels;
        const WeightQuads* weights = weights_.data() + firstBlock * quads;
        const ChannelBlock* blocks = channels_.data() + firstBlock;
        Sums sums[tilePixels * Blocks];
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < tilePixels * Blocks; ++i) {
            sums[i] = Sums(_mm512_load_si512(blocks[i % Blocks].bias.data()));
        }
        for (std::int64_t index = 0; index < quads; ++index) {
#pragma GCC unroll 16
            for (std::int64_t i = 0; i < tilePixels * Blocks; ++i) {
                std::int32_t inputs = 0;
                std::memcpy(&inputs, windows + (i / Blocks * quads + index) * quad, quad);
                sums[i] = Sums(_mm512_dpbusd_epi32(__m512i(sums[i]), _mm512_set1_epi32(inputs),
                                                   _mm512_load_si512(&weights[i % Blocks * quads + index])));
            }
        }
        const __m512 lowest = _mm512_set1_ps(steps_.lowest);
        const __m512 highest = _mm512_set1_ps(steps_.highest);
        const __m512i zero = _mm512_set1_epi32(outputZero_);
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < tilePixels * Blocks; ++i) {
            const std::int64_t channel = (firstBlock + i % Blocks) * lanes;
            const auto used = static_cast<__mmask16>(
                _bzhi_u32(UINT16_MAX, static_cast<unsigned>(std::min(channels - channel, lanes))));
            const __m512 steps = _mm512_maskz_cvtepi32_ps(used, __m512i(sums[i])) *
                                 _mm512_load_ps(blocks[i % Blocks].factor.data());
            const __m512 clamped =
                _mm512_maskz_min_ps(used, _mm512_maskz_max_ps(used, steps, lowest), highest);
            const __m512i stored = _mm512_add_epi32(_mm512_maskz_cvtps_epi32(used, clamped), zero);
            if (i / Blocks < pixelsLeft) {
                _mm_mask_storeu_epi8(output + i / Blocks * channels + channel, used,
                                     _mm512_maskz_cvtepi32_epi8(used, stored));
            }
        }
    }

    ConvolutionLayout layout_;
    std::int64_t pixels_ = 0;
    /// In one window.
    std::int64_t quads_ = 0;
    std::uint8_t padding_ = 0;
    int outputZero_ = 0;
    /// The activation, counted from the zero point.
    Bounds<float> steps_{};
    Reservation memory_;
    std::vector<WeightQuads> weights_;
    std::vector<ChannelBlock> channels_;
};

} // namespace

void addVnniConvolutions(Registry& registry) {
    // A processor with VNNI has the other instructions above too.
    if (__builtin_cpu_supports("avx512vnni")) {
        registry.addFast(Opcode::CONV_2D, makeKernel<VnniConvolution>);
        registry.addFast(Opcode::FULLY_CONNECTED, makeKernel<VnniConvolution>);
    }
}

} // namespace circlet::run

#else

void circlet::run::addVnniConvolutions(Registry& /*registry*/) {}

#endif
