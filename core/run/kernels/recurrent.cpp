// Recurrent operators in float. A quantised one that comes here rounds its state only between calls.
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/weighted.h"

#include <algorithm>
#include <numeric>

namespace circlet::run {
namespace {

using Vector = std::vector<float>;
using Slice = std::span<const float>;

// These three do nothing for an omitted operand.

/// The matrix is the input in `slot`. If it is stored in 8 bits beside a float sequence, the vector is
/// rounded too.
void addProduct(Vector& sums, const KernelCall& call, std::size_t slot, Slice vector) {
    const Value* matrix = call.optionalInput(slot);
    if (matrix == nullptr) {
        return;
    }
    constexpr std::string_view option = "asymmetric_quantize_inputs";
    const KernelCall& stored = call.asStored();
    Vector rounded;
    if (areHybridWeights(stored.input(slot)) && stored.input().type() == TensorType::FLOAT32 &&
        call.options.has(option)) {
        rounded.assign(vector.begin(), vector.end());
        roundToEightBits(rounded, call.options.flag(option));
        vector = rounded;
    }
    requireSize(*matrix, std::ssize(sums) * std::ssize(vector), "a weight matrix");
    const float* row = matrix->data<float>();
    for (float& sum : sums) {
        sum += dot(std::exchange(row, row + vector.size()), vector.data(), std::ssize(vector));
    }
}

void addBias(Vector& sums, const Value* bias) {
    if (bias != nullptr) {
        requireSize(*bias, std::ssize(sums), "a bias");
        std::ranges::transform(sums, bias->values<float>(), sums.begin(), std::plus());
    }
}

void addScaled(Vector& sums, const Value* factors, Slice vector) {
    if (factors == nullptr) {
        return;
    }
    requireSize(*factors, std::ssize(sums), "a weight vector");
    for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[i] += factors->values<float>()[i] * vector[i];
    }
}

/// A copy of a state input, `batches` rows long, which goes back into it if it is a variable.
class State {
public:
    State(Value& value, std::int64_t batches, std::int64_t width)
        : value_(value), width_(static_cast<std::size_t>(width)),
          rows_(value.data<float>(), value.data<float>() + value.size()) {
        requireSize(value, batches * width, "a state");
    }

    std::span<float> row(std::int64_t batch) {
        return std::span(rows_).subspan(static_cast<std::size_t>(batch) * width_, width_);
    }
    void store() const {
        if (value_.variable) {
            std::ranges::copy(rows_, value_.data<float>());
        }
    }

private:
    Value& value_;
    std::size_t width_;
    Vector rows_;
};

/// The steps of a [time, batch, features] or [batch, time, features] input; a matrix is one step.
struct Sequence {
    bool timeMajor = true;
    std::int64_t steps = 1;
    std::int64_t batches = 0;

    Sequence(const Value& input, bool isTimeMajor) : timeMajor(isTimeMajor), batches(input.dim(0)) {
        if (input.rank() == 3) {
            steps = input.dim(timeMajor ? 0 : 1);
            batches = input.dim(timeMajor ? 1 : 0);
        }
    }

    std::span<float> row(const Value& value, std::int64_t step, std::int64_t batch) const {
        const std::int64_t width = value.dim(-1);
        requireSize(value, steps * batches * width, "a sequence");
        const std::int64_t index = timeMajor ? step * batches + batch : batch * steps + step;
        return {value.data<float>() + index * width, static_cast<std::size_t>(width)};
    }
};

bool isTimeMajor(const KernelCall& call) {
    return !call.options.has("time_major") || call.options.flag("time_major");
}

void copyRow(Slice from, std::span<float> to, std::size_t offset = 0) {
    if (offset + from.size() > to.size()) {
        fail("the output has room for {} values a step, not {}", to.size(), offset + from.size());
    }
    std::ranges::copy(from, to.subspan(offset).begin());
}

void standardize(Vector& values) {
    const auto count = static_cast<float>(values.size());
    const float mean = std::accumulate(values.begin(), values.end(), 0.0F) / count;
    std::ranges::transform(values, values.begin(), [=](float value) { return value - mean; });
    const float variance = dot(values.data(), values.data(), std::ssize(values)) / count;
    const float deviation = std::sqrt(variance + 1e-8F);
    std::ranges::transform(values, values.begin(), [=](float value) { return value / deviation; });
}

float clipped(double value, float limit) {
    return static_cast<float>(limit > 0 ? std::clamp<double>(value, -limit, limit) : value);
}

/// The first slot of each group of operands of one direction of an LSTM. Gates come in the order input,
/// forget, cell, output.
struct LstmSlots {
    static constexpr std::size_t absent = 1000;

    std::size_t input = 0;
    std::size_t weights = 1;
    std::size_t states = 18;
    std::size_t norms = 20;
    std::size_t auxiliary = absent;
    std::size_t auxiliaryWeights = absent;
};

class Lstm {
public:
    Lstm(const KernelCall& call, const LstmSlots& slots)
        : call_(call), slots_(slots), sequence_(call.input(slots.input), isTimeMajor(call)),
          cells_(static_cast<std::size_t>(call.input(slots.weights + OutputGate).dim(0))),
          hidden_(call.input(slots.states), sequence_.batches,
                  call.input(slots.weights + 4 + OutputGate).dim(-1)),
          cell_(call.input(slots.states + 1), sequence_.batches, static_cast<std::int64_t>(cells_)) {}

    /// Writes each step's result into its row of `output`, from `offset` on.
    void run(const Value& output, std::size_t offset, bool backwards) {
        for (std::int64_t count = 0; count < sequence_.steps; ++count) {
            call_.checkCancelled();
            step_ = backwards ? sequence_.steps - 1 - count : count;
            for (batch_ = 0; batch_ < sequence_.batches; ++batch_) {
                advance();
                copyRow(hidden_.row(batch_), sequence_.row(output, step_, batch_), offset);
            }
        }
        hidden_.store();
        cell_.store();
    }

private:
    enum Gate : std::uint8_t { InputGate, ForgetGate, CellGate, OutputGate };

    const Value* weights(std::size_t index) const { return call_.optionalInput(slots_.weights + index); }

    /// Before its activation.
    Vector gate(Gate which) {
        Vector sums(cells_);
        addProduct(sums, call_, slots_.weights + which,
                   sequence_.row(call_.input(slots_.input), step_, batch_));
        if (const std::size_t slot = slots_.auxiliaryWeights + which; call_.optionalInput(slot) != nullptr) {
            addProduct(sums, call_, slot, sequence_.row(call_.input(slots_.auxiliary), step_, batch_));
        }
        addProduct(sums, call_, slots_.weights + 4 + which, hidden_.row(batch_));
        if (which != CellGate) {
            addScaled(sums, weights(8 + std::min<std::size_t>(which, 2)), cell_.row(batch_));
        }
        if (const Value* norm = call_.optionalInput(slots_.norms + which)) {
            standardize(sums);
            addScaled(sums, norm, std::exchange(sums, Vector(cells_)));
        }
        addBias(sums, weights(11 + which));
        return sums;
    }

    void advance() {
        const Activation activation = call_.activation();
        const float cellLimit = call_.options.real("cell_clip");
        const bool coupled = weights(InputGate) == nullptr;
        const Vector admit = coupled ? Vector() : gate(InputGate);
        const Vector forget = gate(ForgetGate);
        const Vector candidate = gate(CellGate);
        const std::span<float> cell = cell_.row(batch_);
        for (std::size_t i = 0; i < cells_; ++i) {
            const double kept = logistic(forget[i]);
            const double admitted = coupled ? 1 - kept : logistic(admit[i]);
            cell[i] = clipped(kept * cell[i] + admitted * activate(activation, candidate[i]), cellLimit);
        }
        Vector result = gate(OutputGate);
        for (std::size_t i = 0; i < cells_; ++i) {
            result[i] = static_cast<float>(logistic(result[i]) * activate(activation, cell[i]));
        }
        copyRow(weights(15) != nullptr ? projected(result) : result, hidden_.row(batch_));
    }

    Vector projected(const Vector& result) {
        Vector sums(hidden_.row(batch_).size());
        addProduct(sums, call_, slots_.weights + 15, result);
        addBias(sums, weights(16));
        const float limit = call_.options.real("proj_clip");
        std::ranges::transform(sums, sums.begin(), [=](float sum) { return clipped(sum, limit); });
        return sums;
    }

    const KernelCall& call_;
    LstmSlots slots_;
    Sequence sequence_;
    std::size_t cells_;
    State hidden_;
    State cell_;
    std::int64_t step_ = 0;
    std::int64_t batch_ = 0;
};

void lstm(const KernelCall& call) {
    Lstm(call, {}).run(call.output(), 0, false);
}

/// An auxiliary input without weights of its own is the input of the backward direction.
void bidirectionalLstm(const KernelCall& call) {
    const bool merged = call.options.flag("merge_outputs");
    const bool ownInput = call.optionalInput(39) != nullptr && call.optionalInput(41) == nullptr;
    Lstm(call, {0, 1, 35, LstmSlots::absent, 39, 40}).run(call.output(), 0, false);
    Lstm(call, {ownInput ? 39U : 0U, 18, 37, LstmSlots::absent, 39, 44})
        .run(call.output(merged ? 0 : 1), merged ? static_cast<std::size_t>(call.input(8).dim(-1)) : 0, true);
}

void rnn(const KernelCall& call) {
    const Sequence sequence(call.input(), isTimeMajor(call));
    const std::int64_t units = call.input(1).dim(0);
    State state(call.input(4), sequence.batches, units);
    for (std::int64_t step = 0; step < sequence.steps; ++step) {
        for (std::int64_t batch = 0; batch < sequence.batches; ++batch) {
            Vector sums(static_cast<std::size_t>(units));
            addProduct(sums, call, 1, sequence.row(call.input(), step, batch));
            addProduct(sums, call, 2, state.row(batch));
            addBias(sums, call.optionalInput(3));
            std::ranges::transform(sums, state.row(batch).begin(), [&](float sum) {
                return static_cast<float>(activate(call.activation(), sum));
            });
            copyRow(state.row(batch), sequence.row(call.output(), step, batch));
        }
    }
    state.store();
}

/// Each weight matrix holds the update, reset and candidate parts in turn.
void advanceGru(const KernelCall& call, Slice input, std::span<float> state) {
    const std::size_t units = state.size();
    Vector fromInput(3 * units);
    Vector fromState(3 * units);
    addProduct(fromInput, call, 1, input);
    addBias(fromInput, call.optionalInput(2));
    addProduct(fromState, call, 3, state);
    addBias(fromState, call.optionalInput(4));
    for (std::size_t i = 0; i < units; ++i) {
        const double update = logistic(fromInput[i] + fromState[i]);
        const double reset = logistic(fromInput[units + i] + fromState[units + i]);
        const double candidate = std::tanh(fromInput[2 * units + i] + reset * fromState[2 * units + i]);
        state[i] = static_cast<float>(update * state[i] + (1 - update) * candidate);
    }
}

/// Time comes first, as ONE takes it whatever the options say.
void gru(const KernelCall& call) {
    const Sequence sequence(call.input(), true);
    const std::int64_t units = call.input(3).dim(-1);
    const Value& output = call.output();
    State state(call.input(5), sequence.batches, units);
    const bool everyStep = output.size() != sequence.batches * units;
    for (std::int64_t batch = 0; batch < sequence.batches; ++batch) {
        for (std::int64_t step = 0; step < sequence.steps; ++step) {
            advanceGru(call, sequence.row(call.input(), step, batch), state.row(batch));
            if (everyStep) {
                copyRow(state.row(batch), sequence.row(output, step, batch));
            }
        }
        if (!everyStep) {
            copyRow(state.row(batch), output.values<float>(), static_cast<std::size_t>(batch * units));
        }
    }
}

/// Each filter remembers its last responses, weighs them, and `rank` filters add up to one unit.
void svdf(const KernelCall& call) {
    const Sequence sequence(call.input(), true);
    const std::int64_t filters = call.input(1).dim(0);
    const std::int64_t memory = call.input(2).dim(-1);
    const std::int64_t rank = call.options.integer("rank");
    if (rank < 1 || filters % rank != 0 || memory < 1) {
        fail("{} filters with a memory of {} do not make units of rank {}", filters, memory, rank);
    }
    requireSize(call.input(2), filters * memory, "the time weights");
    State state(call.input(4), sequence.batches, filters * memory);
    for (std::int64_t batch = 0; batch < sequence.batches; ++batch) {
        Vector responses(static_cast<std::size_t>(filters));
        addProduct(responses, call, 1, sequence.row(call.input(), 0, batch));
        Vector sums(static_cast<std::size_t>(filters / rank));
        for (std::int64_t filter = 0; filter < filters; ++filter) {
            float* history = state.row(batch).data() + filter * memory;
            *std::shift_left(history, history + memory, 1) = responses[static_cast<std::size_t>(filter)];
            sums[static_cast<std::size_t>(filter / rank)] +=
                dot(history, call.input(2).data<float>() + filter * memory, memory);
        }
        addBias(sums, call.optionalInput(3));
        copyRow(sums, sequence.row(call.output(), 0, batch));
    }
    activate(call.activation(), call.output());
    state.store();
}

} // namespace

void addRecurrentKernels(Registry& registry) {
    registry.add(Opcode::LSTM, Operands::Floats, lstm);
    registry.add(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM, Operands::Floats, lstm);
    registry.add(Opcode::BIDIRECTIONAL_SEQUENCE_LSTM, Operands::Floats, bidirectionalLstm);
    registry.add(Opcode::RNN, Operands::Floats, rnn);
    registry.add(Opcode::UNIDIRECTIONAL_SEQUENCE_RNN, Operands::Floats, rnn);
    registry.add(Opcode::SVDF, Operands::Floats, svdf);
    registry.add(Opcode::GRU, Operands::Floats, gru);
}

} // namespace circlet::run
