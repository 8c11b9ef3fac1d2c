// MediaPipe's custom operators, by way of the built-in ones that they resemble.
#include "core/ops/vision.h"
#include "core/run/engine/convert.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/window.h"

#include <algorithm>
#include <limits>

namespace circlet::run {
namespace {

template <bool Fast>
class BiasedTransposedConvolution final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        builtin_ = call;
        builtin_.opcode = Opcode::TRANSPOSE_CONV;
        builtin_.definition = &definitionOf(Opcode::TRANSPOSE_CONV);
        builtin_.options = vision::readTransposedConvolutionOptions(*call.stored);
        // The kernels take the shape from the output itself.
        builtin_.inputs = {nullptr, &call.input(1), &call.input(0), &call.input(2)};
        kernel_ = prepareKernel(*registry().find(builtin_.definition), builtin_, Fast);
        return true;
    }

    void invoke(const KernelCall& /*call*/) override { kernel_->invoke(builtin_); }
    std::string_view library() const override { return kernel_->library(); }

private:
    KernelCall builtin_;
    std::unique_ptr<Kernel> kernel_;
};

KernelCall asPooling(const KernelCall& call) {
    KernelCall pooling = call;
    pooling.options = vision::readPoolingOptions(*call.stored);
    return pooling;
}

void poolWithPlaces(const KernelCall& custom) {
    const KernelCall call = asPooling(custom);
    const Window window = poolingWindow(call);
    const std::int64_t channels = call.input().dim(-1);
    const float* image = call.input().data<float>();
    float* largest = call.output(0).data<float>();
    float* place = call.output(1).data<float>();
    std::vector<Tap> taps;
    for (std::int64_t position = 0; position < window.positionCount(); ++position) {
        call.checkCancelled();
        window.tapsAt(position, taps);
        for (std::int64_t channel = 0; channel < channels; ++channel, ++largest, ++place) {
            std::int64_t best = 0;
            *largest = std::numeric_limits<float>::lowest();
            for (const Tap& tap : taps) {
                if (const float value = image[tap.source * channels + channel]; value > *largest) {
                    *largest = value;
                    best = tap.index;
                }
            }
            *place = static_cast<float>(best) + 0.1F;
        }
    }
    activate(call.activation(), call.output());
}

void unpoolByImage(const KernelCall& call) {
    const std::int64_t given = call.input().extent(1, 4);
    const std::int64_t room = call.output().extent(1, 4);
    for (std::int64_t element = 0; const std::int32_t index : call.input(1).values<std::int32_t>()) {
        checkIndex(index, room);
        call.output().data<float>()[element / given * room + index] = call.input().data<float>()[element];
        ++element;
    }
}

/// As in MediaPipe, a value whose place is outside the image is dropped.
void unpoolByWindow(const KernelCall& call) {
    const Options options = vision::readPoolingOptions(*call.stored);
    const Value& input = call.input();
    const Value& output = call.output();
    const auto slideAlong = [&](int axis, std::string_view strideField, std::string_view windowField) {
        Slide slide{.input = output.dim(axis),
                    .output = input.dim(axis),
                    .window = options.integer(windowField),
                    .stride = options.integer(strideField)};
        slide.padBefore =
            std::max<std::int64_t>(slide.source(slide.output - 1, slide.window) - slide.input, 0) / 2;
        return slide;
    };
    const Slide height = slideAlong(1, "stride_h", "filter_height");
    const Slide width = slideAlong(2, "stride_w", "filter_width");
    const std::int64_t channels = input.dim(3);
    for (std::int64_t element = 0; element < input.size(); ++element) {
        const float place = call.input(1).data<float>()[element];
        if (!(std::abs(place) < 0x1p31F)) {
            continue;
        }
        const auto tap = static_cast<std::int64_t>(place);
        const std::int64_t row = element / channels / width.output;
        const std::int64_t y = height.source(row % height.output, tap / width.window);
        const std::int64_t x = width.source(element / channels % width.output, tap % width.window);
        if (y >= 0 && y < height.input && x >= 0 && x < width.input) {
            const std::int64_t pixel = (row / height.output * height.input + y) * width.input + x;
            output.data<float>()[pixel * channels + element % channels] = input.data<float>()[element];
        }
    }
}

void unpool(const KernelCall& call) {
    requireSize(call.input(1), call.input().size(), "indices");
    fillWithZero(call.output());
    (call.input(1).type() == TensorType::INT32 ? unpoolByImage : unpoolByWindow)(call);
}

} // namespace

void addMediaPipeKernels(Registry& registry) {
    registry.addReference(vision::transposedConvolutionCode, makeKernel<BiasedTransposedConvolution<false>>);
    registry.addFast(vision::transposedConvolutionCode, makeKernel<BiasedTransposedConvolution<true>>);
    registry.add(vision::poolingCode, Operands::Stored, poolWithPlaces);
    registry.add(vision::unpoolingCode, Operands::Stored, unpool);
}

} // namespace circlet::run
