// Quantised operators as TFLite's integer kernels compute them. Each declines what those do not take, which
// is then computed in float and rounded once.
#include "core/run/engine/convert.h"
#include "core/run/engine/loops.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/fixed_point.h"

#include <algorithm>

namespace circlet::run {
namespace {

bool haveByteGrids(const Value& input, const Value& output) {
    return elementSize(input.type()) == 1 && input.type() == output.type() && hasOneGrid(input) &&
           hasOneGrid(output);
}

/// As INT64, counted from the zero point.
Value stepsOf(const Value& value, Budget& budget) {
    Value steps(TensorType::INT64);
    steps.allocate(value.shape(), budget);
    castValues(value, steps);
    for (const std::int64_t zero = value.zeroPoint(); std::int64_t & step : steps.values<std::int64_t>()) {
        step -= zero;
    }
    return steps;
}

/// Runs the plain kernel of `opcode` on whole numbers, and rescales its result into the call's output.
void computeOnSteps(const KernelCall& call, Opcode opcode, std::vector<Value*> inputs, Multiplier rescale) {
    Value result(TensorType::INT64);
    result.allocate(call.output().shape(), call.budget());
    const OperatorDefinition* definition = &definitionOf(opcode);
    registry()
        .find(definition)
        ->function({.opcode = opcode,
                    .definition = definition,
                    .options = definition->schemaDefaults,
                    .inputs = std::move(inputs),
                    .outputs = {&result},
                    .context = call.context});
    const auto bounds = storedClampOf(call.activation(), call.output()).value();
    const std::int64_t zero = call.output().zeroPoint();
    for (std::int64_t& value : result.values<std::int64_t>()) {
        value = std::clamp(rescale(value) + zero, bounds.lowest, bounds.highest);
    }
    castValues(result, call.output());
}

/// A larger factor would take the steps out of 32 bits.
bool isUsable(double factor) {
    return factor >= 0x1p-31 && factor < 0x1p14;
}

/// For a sum, both sides are first brought to one fine scale.
class IntegerArithmetic final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        const float left = call.input(0).scale();
        const float right = call.input(1).scale();
        common_ = 2.0 * std::max(left, right);
        factor_ = call.opcode == Opcode::MUL ? left * right / call.output().scale()
                                             : common_ / fineSteps / call.output().scale();
        return haveByteGrids(call.input(0), call.output()) && haveByteGrids(call.input(1), call.output()) &&
               clampOf(call.activation()) && isUsable(factor_) &&
               (call.opcode == Opcode::MUL || factor_ < 1) && call.output().size() > 0;
    }

    void invoke(const KernelCall& call) override {
        Value left = operand(call, 0);
        Value right = operand(call, 1);
        computeOnSteps(call, call.opcode, {&left, &right}, Multiplier(factor_));
    }

private:
    static constexpr std::int64_t fineSteps = 1 << 20;

    Value operand(const KernelCall& call, std::size_t slot) const {
        Value steps = stepsOf(call.input(slot), call.budget());
        if (call.opcode != Opcode::MUL) {
            const Multiplier toCommon(call.input(slot).scale() / common_);
            for (std::int64_t& step : steps.values<std::int64_t>()) {
                step = toCommon(step * fineSteps);
            }
        }
        return steps;
    }

    double common_ = 1;
    double factor_ = 1;
};

class IntegerMean final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        constexpr std::int64_t mostTerms = 1 << 23;
        factor_ = double{call.input().scale()} / call.output().scale();
        terms_ = call.output().size() > 0 ? call.input().size() / call.output().size() : 0;
        return haveByteGrids(call.input(), call.output()) && isUsable(factor_) && terms_ > 0 &&
               terms_ < mostTerms;
    }

    void invoke(const KernelCall& call) override {
        Value steps = stepsOf(call.input(), call.budget());
        computeOnSteps(call, Opcode::SUM, {&steps, &call.input(1)}, Multiplier(factor_).dividedBy(terms_));
    }

private:
    double factor_ = 1;
    std::int64_t terms_ = 0;
};

/// Places in the image count in 1024ths of a pixel, and so does the step between two output pixels.
class IntegerBilinear final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        const Value& input = call.input();
        const Value& output = call.output();
        return input.type() == TensorType::INT8 && haveByteGrids(input, output) && input.size() > 0 &&
               output.size() > 0 && input.scale() == output.scale() &&
               input.zeroPoint() == output.zeroPoint();
    }

    void invoke(const KernelCall& call) override {
        const Value& input = call.input();
        const std::int64_t channels = input.dim(3);
        const std::vector<Between> rows = placesAlong(call, 1);
        const std::vector<Between> columns = placesAlong(call, 2);
        requireSize(call.output(), input.dim(0) * std::ssize(rows) * std::ssize(columns) * channels,
                    "the output");
        std::int8_t* out = call.output().data<std::int8_t>();
        for (std::int64_t batch = 0; batch < input.dim(0); ++batch) {
            const std::int8_t* image = input.data<std::int8_t>() + batch * input.extent(1, 4);
            for (const Between row : rows) {
                const std::int8_t* upper = image + row.before * input.extent(2, 4);
                const std::int8_t* lower = image + row.after * input.extent(2, 4);
                for (const Between column : columns) {
                    forEachIndex(channels, [=](std::int64_t channel) {
                        const std::int64_t left = column.before * channels + channel;
                        const std::int64_t right = column.after * channels + channel;
                        const std::int32_t sum = row.mix(column.mix(upper[left], upper[right]),
                                                         column.mix(lower[left], lower[right]));
                        // Halves go away from zero. 32 bits are enough, and make for vector instructions.
                        out[channel] = static_cast<std::int8_t>(
                            (sum + (1 << (2 * bits - 1)) - (sum < 0 ? 1 : 0)) >> (2 * bits));
                    });
                    out += channels;
                }
            }
        }
    }

private:
    static constexpr int bits = 10;
    static constexpr std::int64_t pixel = 1 << bits;

    struct Between {
        std::int64_t before;
        std::int64_t after;
        std::int32_t weightOfAfter;

        std::int32_t mix(std::int32_t first, std::int32_t second) const {
            return first * (1 << bits) + (second - first) * weightOfAfter;
        }
    };

    static std::vector<Between> placesAlong(const KernelCall& call, std::int64_t axis) {
        const std::int64_t last = call.input().dim(axis) - 1;
        const std::int64_t size = call.output().dim(axis);
        const std::int64_t ends = call.options.flag("align_corners") && size > 1 ? 1 : 0;
        const std::int64_t step = (pixel * (last + 1 - ends) + (size - ends) / 2) / (size - ends);
        const std::int64_t first = call.options.flag("half_pixel_centers") ? step / 2 - pixel / 2 : 0;
        std::vector<Between> places;
        for (std::int64_t index = 0; index < size; ++index) {
            const std::int64_t place = std::clamp<std::int64_t>(first + index * step, 0, last * pixel);
            places.push_back(
                {place / pixel, std::min(place / pixel + 1, last), static_cast<std::int32_t>(place % pixel)});
        }
        return places;
    }
};

/// A function of INT16 is sampled at every 128th number, and is a straight line in between. Where it is
/// steep, as RSQRT and LOG are near 0, that is thousands of steps from its true value.
class InterpolatedTable final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        const auto fits = [](const Value& value) {
            return value.type() == TensorType::INT16 && hasOneGrid(value) && value.zeroPoint() == 0;
        };
        if (!fits(call.input()) || !fits(call.output())) {
            return false;
        }
        const float first = call.input().scale() * INT16_MIN;
        const float last = call.input().scale() * INT16_MAX;
        const float width = (last - first) / segments;
        const float scale = call.output().scale();
        const float perUnit = 65536 / (scale * INT16_MAX - scale * INT16_MIN);
        const auto at = [&](float x) { return valueAt(call.opcode, x, scale) * perUnit; };
        for (std::size_t index = 0; index < segments; ++index) {
            const float start = first + static_cast<float>(index) * width;
            const float sample = std::round(at(start));
            // Half of the line's error in the middle of the segment is moved to its start.
            const float middle = std::round((at(first + static_cast<float>(index + 1) * width) + sample) / 2);
            const float correction = std::round((middle - std::round(at(start + width / 2))) / 2);
            samples_[index] = limited(std::isfinite(correction) ? sample - correction : sample);
        }
        samples_.back() = limited(std::round(at(last)));
        return true;
    }

    void invoke(const KernelCall& call) override {
        requireSize(call.output(), call.input().size(), "the output");
        std::ranges::transform(
            call.input().values<std::int16_t>(), call.output().data<std::int16_t>(), [&](int x) {
                const auto index = static_cast<std::size_t>(x - INT16_MIN) / 128;
                const auto rise = static_cast<std::int16_t>(samples_[index + 1] - samples_[index]);
                return static_cast<std::int16_t>(samples_[index] + ((rise * (x & 127) + 64) >> 7));
            });
    }

private:
    static constexpr std::size_t segments = 512;

    /// Outside its domain, a function has the end of the output's range.
    static float valueAt(Opcode opcode, float x, float outputScale) {
        if (opcode == Opcode::RSQRT) {
            return x > 0 ? 1 / std::sqrt(x) : INT16_MAX * outputScale;
        }
        if (opcode == Opcode::LOG) {
            return x > 0 ? std::log(x) : INT16_MIN * outputScale;
        }
        return std::exp(x);
    }

    static std::int16_t limited(float value) {
        return static_cast<std::int16_t>(std::isnan(value) ? 0
                                                           : std::clamp<float>(value, INT16_MIN, INT16_MAX));
    }

    std::array<std::int16_t, segments + 1> samples_{};
};

} // namespace

void addIntegerKernels(Registry& registry) {
    for (const Opcode opcode : {Opcode::ADD, Opcode::SUB, Opcode::MUL}) {
        registry.addReference(opcode, makeKernel<IntegerArithmetic>);
    }
    registry.addReference(Opcode::MEAN, makeKernel<IntegerMean>);
    registry.addReference(Opcode::RESIZE_BILINEAR, makeKernel<IntegerBilinear>);
    for (const Opcode opcode : {Opcode::RSQRT, Opcode::LOG, Opcode::EXP}) {
        registry.addReference(opcode, makeKernel<InterpolatedTable>);
    }
}

} // namespace circlet::run
