// Pooling and resizing of [batch, height, width, channels] tensors.
#include "core/run/engine/loops.h"
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/window.h"

#include <algorithm>
#include <limits>

namespace circlet::run {
namespace {

/// Padding takes no part: `finish` gets the total and the number of real pixels under the window.
template <class Combine, class Finish>
void pool(const KernelCall& call, double start, Combine combine, Finish finish) {
    const Window window = poolingWindow(call);
    const std::int64_t channels = call.input().dim(-1);
    requireSize(call.output(), window.positionCount() * channels, "the output");
    const float* input = call.input().data<float>();
    float* output = call.output().data<float>();
    std::vector<Tap> taps;
    for (std::int64_t position = 0; position < window.positionCount(); ++position) {
        call.checkCancelled();
        window.tapsAt(position, taps);
        for (std::int64_t channel = 0; channel < channels; ++channel) {
            double total = start;
            for (const Tap& tap : taps) {
                total = combine(total, double{input[tap.source * channels + channel]});
            }
            *output++ = static_cast<float>(finish(total, static_cast<double>(taps.size())));
        }
    }
    activate(call.activation(), call.output());
}

void averagePool(const KernelCall& call) {
    pool(call, 0, plus, std::divides());
}

void maxPool(const KernelCall& call) {
    pool(call, -std::numeric_limits<double>::infinity(), larger, [](double most, double) { return most; });
}

void l2Pool(const KernelCall& call) {
    pool(
        call, 0, [](double sum, double value) { return sum + value * value; },
        [](double sum, double count) { return std::sqrt(sum / count); });
}

/// Maps output positions along one axis to input positions, in float as the runtimes do.
class Resampling {
public:
    Resampling(const KernelCall& call, std::int64_t axis)
        : last_(call.input().dim(axis) - 1), alignsCorners_(call.options.flag("align_corners")),
          center_(call.options.flag("half_pixel_centers") ? 0.5F : 0) {
        const std::int64_t size = call.output().dim(axis);
        if (last_ < 0 && size > 0) {
            fail("an empty image cannot be resized");
        }
        const std::int64_t ends = alignsCorners_ && size > 1 ? 1 : 0;
        scale_ = static_cast<float>(last_ + 1 - ends) / static_cast<float>(size - ends);
    }

    std::int64_t nearest(std::int64_t position) const {
        const float source = scaled(position);
        return inside(alignsCorners_ ? std::round(source) : std::floor(source));
    }

    struct Neighbours {
        std::int64_t before;
        std::int64_t after;
        float weightOfAfter;
    };
    Neighbours around(std::int64_t position) const {
        const float source = scaled(position) - center_;
        return {inside(std::floor(source)), inside(std::ceil(source)), source - std::floor(source)};
    }

private:
    float scaled(std::int64_t position) const { return (static_cast<float>(position) + center_) * scale_; }
    std::int64_t inside(float source) const {
        return std::clamp<std::int64_t>(static_cast<std::int64_t>(source), 0, last_);
    }

    std::int64_t last_;
    bool alignsCorners_;
    float center_;
    float scale_ = 1;
};

void resizeNearest(const KernelCall& call) {
    const Value& input = call.input();
    const Value& output = call.output();
    const Resampling rows(call, 1);
    const Resampling columns(call, 2);
    const std::int64_t channels = input.dim(3);
    const std::int64_t width = output.dim(2);
    const std::int64_t sourceWidth = input.dim(2);
    for (std::int64_t row = 0, last = -1; row < output.extent(0, 2); ++row) {
        const std::int64_t sourceRow = row / output.dim(1) * input.dim(1) + rows.nearest(row % output.dim(1));
        if (std::exchange(last, sourceRow) == sourceRow) {
            copyElements(output, (row - 1) * width * channels, output, row * width * channels,
                         width * channels);
            continue;
        }
        for (std::int64_t x = 0; x < width; ++x) {
            copyElements(input, (sourceRow * sourceWidth + columns.nearest(x)) * channels, output,
                         (row * width + x) * channels, channels);
        }
    }
}

void resizeBilinear(const KernelCall& call) {
    const Value& input = call.input();
    const Value& output = call.output();
    const Resampling rows(call, 1);
    const Resampling columns(call, 2);
    const std::int64_t channels = input.dim(3);
    requireSize(output, input.dim(0) * output.extent(1, 3) * channels, "the output");
    std::vector<Resampling::Neighbours> places;
    for (std::int64_t column = 0; column < output.dim(2) && output.size() > 0; ++column) {
        places.push_back(columns.around(column));
    }
    float* out = output.data<float>();
    for (std::int64_t row = 0; row < output.extent(0, 2); ++row) {
        const auto y = rows.around(row % output.dim(1));
        const float* image = input.data<float>() + row / output.dim(1) * input.extent(1, 4);
        const float* upper = image + y.before * input.extent(2, 4);
        const float* lower = image + y.after * input.extent(2, 4);
        for (const auto x : places) {
            const auto mix = [](float a, float b, float weight) { return a * (1 - weight) + b * weight; };
            forEachIndex(channels, [=](std::int64_t channel) {
                const std::int64_t left = x.before * channels + channel;
                const std::int64_t right = x.after * channels + channel;
                out[channel] = mix(mix(upper[left], upper[right], x.weightOfAfter),
                                   mix(lower[left], lower[right], x.weightOfAfter), y.weightOfAfter);
            });
            out += channels;
        }
    }
}

} // namespace

void addImageKernels(Registry& registry) {
    registry.add(Opcode::AVERAGE_POOL_2D, Operands::Floats, averagePool);
    registry.add(Opcode::MAX_POOL_2D, Operands::Floats, maxPool);
    registry.add(Opcode::L2_POOL_2D, Operands::Floats, l2Pool);
    registry.add(Opcode::RESIZE_BILINEAR, Operands::Floats, resizeBilinear);
    registry.add(Opcode::RESIZE_NEAREST_NEIGHBOR, Operands::Elements, resizeNearest);
}

} // namespace circlet::run
