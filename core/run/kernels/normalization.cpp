// Operators that rescale each line of a tensor by what the line holds, and the rotary embedding.
#include "core/run/engine/walk.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/lines.h"

#include <algorithm>
#include <numeric>

namespace circlet::run {
namespace {

using Line = std::vector<double>;
using LineFunction = std::function<void(Line& line, std::int64_t index)>;

/// Hands `change` a copy of each line of the input, and stores it as the output's.
void mapLines(const KernelCall& call, const Lines& lines, const LineFunction& change) {
    requireSize(call.output(), call.input().size(), "the output");
    Line line(static_cast<std::size_t>(lines.length));
    visitFloats(call.input(), [&]<class T>(T) {
        for (std::int64_t index = 0; index < lines.count && !line.empty(); ++index) {
            const T* from = call.input().data<T>() + lines.start(index);
            for (double& value : line) {
                value = *std::exchange(from, from + lines.stride);
            }
            change(line, index);
            T* to = call.output().data<T>() + lines.start(index);
            for (const double value : line) {
                *std::exchange(to, to + lines.stride) = static_cast<T>(value);
            }
        }
    });
    activate(call.activation(), call.output());
}

void mapLastAxis(const KernelCall& call, const LineFunction& change) {
    mapLines(call, Lines(call.input(), -1), change);
}

/// One value for each of `count` channels, from an input that has as many or only one.
Line perChannel(const KernelCall& call, std::size_t slot, std::int64_t count) {
    Line values = call.input(slot).sharedArray().toDoubles();
    if (values.size() == 1) {
        values.resize(static_cast<std::size_t>(count), double{values.front()});
    } else {
        requireSize(call.input(slot), count, "the scale or offset");
    }
    return values;
}

void shiftAndScale(Line& line, double shift, double scale) {
    for (double& value : line) {
        value = (value + shift) * scale;
    }
}

double sumOfSquares(const Line& line) {
    return dot(line.data(), line.data(), std::ssize(line));
}

void softmax(const KernelCall& call) {
    const double beta = call.options.real("beta");
    mapLastAxis(call, [=](Line& line, std::int64_t) {
        shiftAndScale(line, -std::ranges::max(line), beta);
        std::ranges::transform(line, line.begin(), [](double value) { return std::exp(value); });
        shiftAndScale(line, 0, 1 / std::accumulate(line.begin(), line.end(), 0.0));
    });
}

void logSoftmax(const KernelCall& call) {
    mapLastAxis(call, [](Line& line, std::int64_t) {
        shiftAndScale(line, -std::ranges::max(line), 1);
        double sum = 0;
        for (const double value : line) {
            sum += std::exp(value);
        }
        shiftAndScale(line, -std::log(sum), 1);
    });
}

void l2Normalization(const KernelCall& call) {
    mapLastAxis(call, [](Line& line, std::int64_t) {
        shiftAndScale(line, 0, 1 / std::max(std::sqrt(sumOfSquares(line)), 1e-6));
    });
}

void localResponseNormalization(const KernelCall& call) {
    const std::int64_t radius = std::max<std::int64_t>(call.options.integer("radius"), 0);
    const double bias = call.options.real("bias");
    const double alpha = call.options.real("alpha");
    const double beta = call.options.real("beta");
    mapLastAxis(call, [=](Line& line, std::int64_t) {
        const Line before = line;
        std::int64_t channel = 0;
        for (double& value : line) {
            const std::int64_t first = std::max<std::int64_t>(channel - radius, 0);
            const std::int64_t count = std::min(++channel + radius, std::ssize(line)) - first;
            value *= std::pow(bias + alpha * dot(before.data() + first, before.data() + first, count), -beta);
        }
    });
}

void rmsNorm(const KernelCall& call) {
    const Line gamma = perChannel(call, 1, call.input().dim(-1));
    const double epsilon = call.options.real("epsilon");
    mapLastAxis(call, [&](Line& line, std::int64_t) {
        shiftAndScale(line, 0,
                      1 / std::sqrt(sumOfSquares(line) / static_cast<double>(line.size()) + epsilon));
        std::ranges::transform(line, gamma, line.begin(), std::multiplies());
    });
}

/// Rank 4 is [N, H, W, C], but rank 3 is [N, C, L].
void instanceNorm(const KernelCall& call) {
    const Value& input = call.input();
    const bool channelsLast = input.rank() == 4;
    const std::int64_t channels = input.dim(channelsLast ? 3 : 1);
    Value flat;
    flat.setShape(channelsLast ? Shape{input.dim(0), input.extent(1, 3), channels} : input.shape());
    const Line gamma = perChannel(call, 1, channels);
    const Line beta = perChannel(call, 2, channels);
    const double epsilon = call.options.real("epsilon");
    mapLines(call, Lines(flat, channelsLast ? 1 : 2), [&](Line& line, std::int64_t index) {
        const auto channel = static_cast<std::size_t>(index % channels);
        const auto count = static_cast<double>(line.size());
        shiftAndScale(line, -std::accumulate(line.begin(), line.end(), 0.0) / count, 1);
        shiftAndScale(line, 0, gamma[channel] / std::sqrt(sumOfSquares(line) / count + epsilon));
        shiftAndScale(line, beta[channel], 1);
    });
}

/// The tables broadcast over the input, where ONE's kernels read only their first row.
void rotaryEmbedding(const KernelCall& call) {
    const Shape& shape = call.input().shape();
    const auto table = [&](std::size_t slot) {
        const Array values = call.input(slot).sharedArray();
        return values.strided(shape, broadcastStrides(values.shape(), shape)).toDoubles();
    };
    const Line sines = table(1);
    const Line cosines = table(2);
    const bool neighbours = call.options.choice<RoPEMode>("mode") == RoPEMode::GPT_J;
    mapLastAxis(call, [&](Line& line, std::int64_t index) {
        const std::size_t row = static_cast<std::size_t>(index) * line.size();
        for (std::size_t pair = 0; pair < line.size() / 2; ++pair) {
            const std::size_t i = neighbours ? 2 * pair : pair;
            const std::size_t j = i + (neighbours ? 1 : line.size() / 2);
            const double first = line[i];
            line[i] = first * cosines[row + i] - line[j] * sines[row + i];
            line[j] = first * sines[row + j] + line[j] * cosines[row + j];
        }
    });
}

} // namespace

void addNormalizationKernels(Registry& registry) {
    registry.add(Opcode::SOFTMAX, Operands::Numbers, softmax);
    registry.add(Opcode::LOG_SOFTMAX, Operands::Numbers, logSoftmax);
    registry.add(Opcode::L2_NORMALIZATION, Operands::Numbers, l2Normalization);
    registry.add(Opcode::LOCAL_RESPONSE_NORMALIZATION, Operands::Numbers, localResponseNormalization);
    registry.add(Opcode::RMS_NORM, Operands::Numbers, rmsNorm);
    registry.add(Opcode::INSTANCE_NORM, Operands::Numbers, instanceNorm);
    registry.add(Opcode::ROPE, Operands::Numbers, rotaryEmbedding);
}

} // namespace circlet::run
