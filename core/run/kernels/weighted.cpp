#include "core/run/kernels/weighted.h"

#include "core/run/engine/convert.h"
#include "core/run/kernels/arithmetic.h"
#include "core/run/kernels/fixed_point.h"
#include "core/run/kernels/lines.h"

#include <algorithm>

namespace circlet::run {
namespace {

/// Multiplies by a real factor. For 8-bit outputs it rounds twice, as 32-bit fixed-point code does.
class Rescaler {
public:
    Rescaler(double factor, bool fixedPoint, bool halvesUp)
        : factor_(factor), multiplier_(factor), fixedPoint_(fixedPoint && factor > 0x1p-31 && factor < 1),
          halvesUp_(halvesUp) {}

    double operator()(double sum) const {
        if (!fixedPoint_ || !(std::abs(sum) < 0x1p31)) {
            return std::round(sum * factor_);
        }
        const auto whole = static_cast<std::int64_t>(sum);
        return static_cast<double>(halvesUp_ ? multiplier_.withHalvesUp(whole) : multiplier_(whole));
    }

private:
    double factor_;
    Multiplier multiplier_;
    bool fixedPoint_;
    bool halvesUp_;
};

/// One value for each channel, zeros if there is no bias. `stored` leaves a quantised one as it is.
std::vector<double> biasOf(const KernelCall& call, const WeightedOperands& operands, bool stored) {
    const std::int64_t channels = operands.output.dim(-1);
    if (operands.bias == nullptr) {
        return std::vector<double>(static_cast<std::size_t>(channels));
    }
    requireSize(*operands.bias, channels, "the bias");
    return stored ? operands.bias->sharedArray().toDoubles()
                  : convertedTo(TensorType::FLOAT64, *operands.bias, call.budget()).sharedArray().toDoubles();
}

void finishReal(const KernelCall& call, const WeightedOperands& operands, Value& sums) {
    const std::vector<double> bias = biasOf(call, operands, false);
    visitFloats(sums, [&]<class T>(T) {
        T* sum = sums.data<T>();
        for (const T* end = sum + sums.size(); sum != end;) {
            for (const double offset : bias) {
                *sum++ += static_cast<T>(offset);
            }
        }
    });
    activate(call.activation(), sums);
    convertValues(sums, operands.output, call.budget());
}

/// Like the runtimes, this takes the bias to be in units of the products, whatever scale it declares.
void finishQuantized(const KernelCall& call, const WeightedOperands& operands, Value& sums) {
    const Value& output = operands.output;
    const std::vector<double> bias = biasOf(call, operands, true);
    // TFLite's usual kernels do these with vector instructions, which round in their own way.
    const bool halvesUp = call.opcode == Opcode::CONV_2D ||
                          (call.opcode == Opcode::DEPTHWISE_CONV_2D && output.type() == TensorType::INT8);
    std::vector<Rescaler> rescalers;
    for (std::int64_t channel = 0; channel < output.dim(-1); ++channel) {
        const double exact = double{operands.input.scale()} * operands.weightScale(channel);
        // TFLite's older UINT8 kernels multiply the two scales as floats.
        const double product = output.type() == TensorType::UINT8 ? static_cast<float>(exact) : exact;
        rescalers.emplace_back(product / output.scale(), elementSize(output.type()) == 1, halvesUp);
    }
    const auto bounds = storedClampOf(call.activation(), output).value();
    const auto zero = static_cast<double>(output.zeroPoint());
    double* sum = sums.data<double>();
    for (const double* end = sum + sums.size(); sum != end;) {
        for (std::size_t channel = 0; channel < bias.size(); ++channel, ++sum) {
            *sum = std::clamp(rescalers[channel](*sum + bias[channel]) + zero,
                              static_cast<double>(bounds.lowest), static_cast<double>(bounds.highest));
        }
    }
    castValues(sums, operands.output);
}

void roundSymmetrically(std::span<float> values) {
    float largest = 0;
    for (const float value : values) {
        largest = std::max(largest, std::abs(value));
    }
    for (float& value : values) {
        value = largest == 0 ? value : std::round(value * (127 / largest)) * (largest / 127);
    }
}

void roundAsymmetrically(std::span<float> values) {
    const auto [least, most] = std::ranges::minmax(values);
    const double lowest = std::min(least, 0.0F);
    const double step = (std::max(most, 0.0F) - lowest) / 255;
    if (step == 0) {
        return;
    }
    const auto zero = static_cast<float>(std::round(-128 - lowest / step));
    const auto scale = static_cast<float>(step);
    for (float& value : values) {
        value = (std::clamp(std::round(zero + value * (1 / scale)), -128.0F, 127.0F) - zero) * scale;
    }
}

/// The rows of a transposed left side of BATCH_MATMUL are stored as columns.
void roundColumns(Value& matrices, bool asymmetric) {
    const Lines columns(matrices, -2);
    std::vector<float> column(static_cast<std::size_t>(columns.length));
    for (std::int64_t line = 0; line < columns.count; ++line) {
        float* first = matrices.data<float>() + columns.start(line);
        std::ranges::generate(column,
                              [&, row = std::int64_t{0}]() mutable { return first[row++ * columns.stride]; });
        roundToEightBits(column, asymmetric);
        for (std::int64_t row = 0; const float value : column) {
            first[row++ * columns.stride] = value;
        }
    }
}

std::size_t slotOf(const KernelCall& call, Role role) {
    return static_cast<std::size_t>(call.definition->slotOf(role));
}

} // namespace

WeightedOperands::WeightedOperands(const KernelCall& call)
    : input(call.input(slotOf(call, Role::Data))), weights(call.input(1)),
      bias(call.optionalInput(slotOf(call, Role::Bias))), output(call.output()) {}

bool WeightedOperands::isHybrid() const {
    return input.type() == TensorType::FLOAT32 && areHybridWeights(weights);
}

float WeightedOperands::weightScale(std::int64_t channel) const {
    const std::vector<float>& scales = weights.quantization()->scale;
    if (scales.size() != 1 && std::ssize(scales) != output.dim(-1)) {
        fail("the weights have {} scales for {} output channels", scales.size(), output.dim(-1));
    }
    return scales[scales.size() == 1 ? 0 : static_cast<std::size_t>(channel)];
}

bool areHybridWeights(const Value& weights) {
    return weights.isQuantized() &&
           (weights.type() == TensorType::INT8 || weights.type() == TensorType::INT4);
}

void roundToEightBits(std::span<float> values, bool asymmetric) {
    if (!values.empty()) {
        (asymmetric ? roundAsymmetrically : roundSymmetrically)(values);
    }
}

void roundHybridInput(const KernelCall& call, Value& rounded) {
    const WeightedOperands operands(call);
    castValues(operands.input, rounded);
    if (rounded.size() == 0) {
        return;
    }
    // Matrix products say how they round, and do it by rows. Convolutions go by their kind of weights.
    constexpr std::string_view option = "asymmetric_quantize_inputs";
    const bool byRows = call.options.has(option);
    const Quantization& quantization = *operands.weights.quantization();
    const bool asymmetric = quantization.details.kind == QuantizationDetails::Kind::Blockwise ||
                            (byRows ? call.options.flag(option) : quantization.scale.size() > 1);
    if (call.opcode == Opcode::BATCH_MATMUL && call.options.flag("adjoint_lhs")) {
        roundColumns(rounded, asymmetric);
        return;
    }
    const std::int64_t rowLength =
        call.opcode == Opcode::FULLY_CONNECTED ? operands.weights.dim(-1) : rounded.dim(-1);
    const auto length = static_cast<std::size_t>(byRows ? rowLength : rounded.size() / rounded.dim(0));
    for (auto rest = rounded.values<float>(); length > 0 && rest.size() >= length;
         rest = rest.subspan(length)) {
        roundToEightBits(rest.first(length), asymmetric);
    }
}

bool WeightedKernel::prepare(const KernelCall& call) {
    const WeightedOperands operands(call);
    quantized_ = operands.isQuantized() && clampOf(call.activation()) &&
                 (operands.bias == nullptr || isInteger(operands.bias->type()));
    const bool narrow = isFloat(operands.input.type()) && operands.input.type() != TensorType::FLOAT64;
    sumType_ = narrow ? TensorType::FLOAT32 : TensorType::FLOAT64;
    if (operands.weights.constant) {
        loadWeights(call);
    }
    return true;
}

void WeightedKernel::invoke(const KernelCall& call) {
    const WeightedOperands operands(call);
    if (operands.output.size() == 0) {
        return;
    }
    if (!operands.weights.constant) {
        loadWeights(call);
    }
    Value input = summable(call, operands.input);
    if (operands.isHybrid()) {
        input.allocate(input.shape(), call.budget());
        roundHybridInput(call, input);
    }
    Value sums(sumType_);
    sums.allocate(operands.output.shape(), call.budget());
    fillWithZero(sums);
    accumulate(call, input, weights_, sums);
    (quantized_ ? finishQuantized : finishReal)(call, operands, sums);
}

void WeightedKernel::loadWeights(const KernelCall& call) {
    weights_ = summable(call, call.input(1));
    arrange(call, weights_);
}

Value WeightedKernel::summable(const KernelCall& call, const Value& value) const {
    Shared<Quantization> quantization = value.quantization();
    if (quantized_) {
        std::ranges::fill(quantization.edit().scale, 1.0F);
    }
    Value view(value.type(), quantization);
    view.setShape(value.shape());
    view.placeAt(value.bytes());
    if (value.type() == sumType_) {
        return view;
    }
    return convertedTo(sumType_, view, call.budget());
}

} // namespace circlet::run
