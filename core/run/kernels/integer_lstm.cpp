// The LSTM of a fully quantised model, as TFLite computes it: INT8 sequences and weights, and INT16 gates and
// cell state. A gate has 12 fractional bits before its activation and 15 after it. The operator's five
// intermediates give the scales of the four gates before their layer norm, and of the result before its
// projection.
#include "core/run/engine/convert.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/families.h"
#include "core/run/kernels/fixed_point.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace circlet::run {
namespace {

using Numbers = std::vector<std::int64_t>;
using Row = std::span<const std::int64_t>;

enum Gate : std::uint8_t { InputGate, ForgetGate, CellGate, OutputGate };

// The first slot of each group of inputs.
constexpr std::size_t inputWeightsAt = 1;
constexpr std::size_t recurrentWeightsAt = 5;
constexpr std::size_t peepholesAt = 9;
constexpr std::size_t biasesAt = 12;
constexpr std::size_t projectionAt = 16;
constexpr std::size_t outputStateAt = 18;
constexpr std::size_t cellStateAt = 19;
constexpr std::size_t normsAt = 20;

template <class T>
T saturated(std::int64_t value) {
    return static_cast<T>(
        std::clamp<std::int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

std::int64_t withinAByte(std::int64_t value) {
    return std::clamp<std::int64_t>(value, INT8_MIN, INT8_MAX);
}

/// Zeros for an omitted one.
Numbers vectorOf(const Value* value, std::int64_t size) {
    if (value == nullptr) {
        return Numbers(static_cast<std::size_t>(size));
    }
    requireSize(*value, size, "a bias or a weight vector");
    return integersOf(*value);
}

/// A matrix times a vector of stored numbers, plus a bias, rescaled.
struct Product {
    const Value* matrix = nullptr;
    std::int64_t zeroPoint = 0;
    Numbers bias;
    Multiplier rescale;

    Numbers operator()(Row vector) const {
        requireSize(*matrix, std::ssize(bias) * std::ssize(vector), "a weight matrix");
        const std::int8_t* weight = matrix->data<std::int8_t>();
        Numbers sums = bias;
        for (std::int64_t& sum : sums) {
            for (const std::int64_t value : vector) {
                sum += *weight++ * (value - zeroPoint);
            }
            sum = rescale(sum);
        }
        return sums;
    }
};

struct LayerNorm {
    Numbers weights;
    Numbers bias;
    Multiplier rescale;
    /// Stands in for a variance of 0.
    std::int32_t leastVariance = 1;

    /// The mean and the normalised values have 10 fractional bits.
    void apply(Numbers& values) const {
        const std::int64_t count = std::ssize(values);
        const std::int64_t mean = std::reduce(values.begin(), values.end()) * 1024 / count;
        const std::int64_t squares =
            std::inner_product(values.begin(), values.end(), values.begin(), std::int64_t{0});
        const auto variance =
            static_cast<std::int32_t>((squares * ((1 << 20) / count) - mean * mean) / (1 << 20));
        const Multiplier normalize = Multiplier::inverseRoot(variance < 1 ? leastVariance : variance);
        for (std::size_t i = 0; i < values.size(); ++i) {
            const auto weighted =
                static_cast<std::int32_t>(normalize(values[i] * 1024 - mean) * weights[i] + bias[i]);
            values[i] = saturated<std::int16_t>(rescale(roundedShift(weighted, 10)));
        }
    }
};

struct GateWeights {
    Product fromInput;
    Product fromOutput;
    Numbers peephole;
    Multiplier peepholeRescale;
    std::optional<LayerNorm> norm;
};

class IntegerLstm final : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        if (!hasIntegerOperands(call) || !readIntermediates(call)) {
            return false;
        }
        const float power = std::log2(call.input(cellStateAt).scale());
        cellIntegerBits_ = 15 + static_cast<int>(std::lround(power));
        cells_ = call.input(inputWeightsAt + OutputGate).dim(0);
        outputs_ = call.output().dim(-1);
        return std::abs(power - std::round(power)) < 1e-3F && cellIntegerBits_ >= 0 &&
               cellIntegerBits_ <= mostTanhIntegerBits && cells_ > 0 && call.output().size() > 0 &&
               (outputs_ == cells_ || call.optionalInput(projectionAt) != nullptr);
    }

    void invoke(const KernelCall& call) override {
        readWeights(call);
        const Value& input = call.input();
        const std::int64_t rows = call.output().size() / outputs_;
        const bool timeMajor = input.rank() == 3 && call.options.flag("time_major");
        const std::int64_t batches = input.dim(timeMajor ? 1 : 0);
        const std::int64_t features = input.dim(-1);
        requireSize(input, rows * features, "the input");
        Numbers outputState = vectorOf(&call.input(outputStateAt), batches * outputs_);
        Numbers cellState = vectorOf(&call.input(cellStateAt), batches * cells_);
        for (std::int64_t row = 0; row < rows; ++row) {
            call.checkCancelled();
            const std::int64_t batch = timeMajor ? row % batches : row / (rows / batches);
            const std::int8_t* first = input.data<std::int8_t>() + row * features;
            const std::span output(outputState.data() + batch * outputs_, static_cast<std::size_t>(outputs_));
            advance(call, Numbers(first, first + features), output,
                    {cellState.data() + batch * cells_, static_cast<std::size_t>(cells_)});
            std::ranges::transform(output, call.output().data<std::int8_t>() + row * outputs_,
                                   saturated<std::int8_t>);
        }
        for (const auto& [slot, state] :
             {std::pair(outputStateAt, &outputState), {cellStateAt, &cellState}}) {
            if (call.input(slot).variable) {
                storeIntegers(*state, call.input(slot));
            }
        }
    }

private:
    static bool hasIntegerOperands(const KernelCall& call) {
        if (call.inputs.size() <= cellStateAt) {
            return false;
        }
        for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
            const Value* value = call.inputs[slot];
            const bool isBias = (slot >= biasesAt && slot < projectionAt) || slot == projectionAt + 1;
            const bool isWide = (slot >= peepholesAt && slot < biasesAt) || slot >= cellStateAt;
            if (value != nullptr &&
                (isBias ? value->type() != TensorType::INT32
                        : value->type() != (isWide ? TensorType::INT16 : TensorType::INT8) ||
                              !hasOneGrid(*value))) {
                return false;
            }
        }
        return true;
    }

    bool readIntermediates(const KernelCall& call) {
        const std::vector<TensorId>& ids = call.stored->extras().intermediates;
        const bool normalizes = call.optionalInput(normsAt + ForgetGate) != nullptr;
        if (ids.size() != scales_.size()) {
            return false;
        }
        scales_.fill(0x1p-12F);
        for (std::size_t index = normalizes ? 0 : hidden; index < ids.size(); ++index) {
            const Tensor* tensor = call.model->findTensor(ids[index]);
            if (tensor == nullptr || !tensor->isQuantized()) {
                return false;
            }
            scales_[index] = tensor->quantization->scale[0];
            hiddenZero_ = tensor->quantization->zeroPoint.empty() ? 0 : tensor->quantization->zeroPoint[0];
        }
        return hiddenZero_ >= INT16_MIN && hiddenZero_ <= INT16_MAX;
    }

    GateWeights gateWeights(const KernelCall& call, Gate gate) const {
        const Value* norm = call.optionalInput(normsAt + gate);
        const Value* bias = call.optionalInput(biasesAt + gate);
        const auto product = [&](std::size_t slot, const Value& vector, const Value* offsets) {
            const Value& matrix = call.input(slot);
            return Product{&matrix, vector.zeroPoint(), vectorOf(offsets, cells_),
                           Multiplier(matrix.scale() * vector.scale() / scales_[gate])};
        };
        GateWeights weights{
            .fromInput = product(inputWeightsAt + gate, call.input(), norm != nullptr ? nullptr : bias),
            .fromOutput = product(recurrentWeightsAt + gate, call.input(outputStateAt), nullptr)};
        const Value* peephole =
            gate == CellGate ? nullptr : call.optionalInput(peepholesAt + std::min<std::size_t>(gate, 2));
        weights.peephole = vectorOf(peephole, cells_);
        if (peephole != nullptr) {
            weights.peepholeRescale =
                Multiplier(std::ldexp(peephole->scale(), cellIntegerBits_ - 15) / scales_[gate]);
        }
        if (norm != nullptr) {
            weights.norm =
                LayerNorm{vectorOf(norm, cells_), vectorOf(bias, cells_), Multiplier(norm->scale() * 0x1p12),
                          static_cast<std::int32_t>(std::clamp(10000 * norm->scale(), 1.0F, 0x1p30F))};
        }
        return weights;
    }

    void readWeights(const KernelCall& call) {
        coupled_ = call.optionalInput(inputWeightsAt) == nullptr;
        for (const Gate gate : {InputGate, ForgetGate, CellGate, OutputGate}) {
            gates_[gate] = gate == InputGate && coupled_ ? GateWeights() : gateWeights(call, gate);
        }
        if (const Value* matrix = call.optionalInput(projectionAt)) {
            // TFLite stores the projection's input with the sign of its zero point turned. With a zero point
            // far from 0 most of it saturates, which a run has to show.
            projection_ = {matrix, -hiddenZero_, vectorOf(call.optionalInput(projectionAt + 1), outputs_),
                           Multiplier(matrix->scale() * scales_[hidden] / call.input(outputStateAt).scale())};
        }
    }

    Numbers gate(Gate which, Row input, Row output, Row cell) const {
        const GateWeights& weights = gates_[which];
        Numbers sums = weights.fromInput(input);
        const Numbers recurrent = weights.fromOutput(output);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            sums[i] = saturated<std::int16_t>(saturated<std::int16_t>(sums[i]) + recurrent[i]);
            sums[i] =
                saturated<std::int16_t>(sums[i] + weights.peepholeRescale(weights.peephole[i] * cell[i]));
        }
        if (weights.norm) {
            weights.norm->apply(sums);
        }
        for (std::int64_t& sum : sums) {
            const auto value = static_cast<std::int16_t>(sum);
            sum = which == CellGate ? fixedTanh(value, 3) : fixedLogistic(value);
        }
        return sums;
    }

    /// A limit of less than one step is none.
    static void clip(std::span<std::int64_t> values, float steps, float most) {
        if (steps >= 1) {
            const auto limit = static_cast<std::int64_t>(std::min(steps, most));
            std::ranges::transform(values, values.begin(),
                                   [=](auto value) { return std::clamp(value, -limit, limit); });
        }
    }

    void advance(const KernelCall& call, Row input, std::span<std::int64_t> output,
                 std::span<std::int64_t> cell) const {
        const Numbers admit = coupled_ ? Numbers() : gate(InputGate, input, output, cell);
        const Numbers keep = gate(ForgetGate, input, output, cell);
        const Numbers candidate = gate(CellGate, input, output, cell);
        for (std::size_t i = 0; i < cell.size(); ++i) {
            const std::int64_t admitted = (coupled_ ? INT16_MAX - keep[i] : admit[i]) * candidate[i];
            cell[i] = saturated<std::int16_t>(roundedShift(keep[i] * cell[i], 15) +
                                              roundedShift(admitted, 15 + cellIntegerBits_));
        }
        clip(cell, call.options.real("cell_clip") / call.input(cellStateAt).scale(), INT16_MAX);

        const bool projects = projection_.matrix != nullptr;
        const Multiplier toHidden(0x1p-30F / scales_[hidden]);
        Numbers result = gate(OutputGate, input, output, cell);
        for (std::size_t i = 0; i < cell.size(); ++i) {
            const std::int64_t product =
                result[i] * fixedTanh(static_cast<std::int16_t>(cell[i]), cellIntegerBits_);
            result[i] = withinAByte(toHidden(product) + (projects ? projection_.zeroPoint : hiddenZero_));
        }
        if (projects) {
            result = projection_(result);
            for (std::int64_t& value : result) {
                value = withinAByte(value + call.input(outputStateAt).zeroPoint());
            }
            clip(result, call.options.real("proj_clip") / call.output().scale(), INT8_MAX);
        }
        std::ranges::copy(result, output.begin());
    }

    static constexpr std::size_t hidden = 4;

    /// Of the intermediates.
    std::array<float, hidden + 1> scales_{};
    std::int64_t hiddenZero_ = 0;
    int cellIntegerBits_ = 0;
    std::int64_t cells_ = 0;
    std::int64_t outputs_ = 0;
    bool coupled_ = false;
    std::array<GateWeights, 4> gates_;
    Product projection_;
};

} // namespace

void addIntegerLstmKernels(Registry& registry) {
    registry.addReference(Opcode::LSTM, makeKernel<IntegerLstm>);
    registry.addReference(Opcode::UNIDIRECTIONAL_SEQUENCE_LSTM, makeKernel<IntegerLstm>);
}

} // namespace circlet::run
