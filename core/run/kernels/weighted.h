// What convolutions and matrix products share: everything but the loops that sum the products.
#pragma once

#include "core/run/engine/kernel.h"

namespace circlet::run {

/// The tensors of such an operator, by what they mean. The last axis of the output runs over channels.
struct WeightedOperands {
    const Value& input;
    const Value& weights;
    const Value* bias;
    Value& output;

    explicit WeightedOperands(const KernelCall& call);

    bool isQuantized() const { return input.isQuantized() && weights.isQuantized() && output.isQuantized(); }
    /// "Dynamic range": float activations, which are quantised on the fly to meet signed integer weights.
    bool isHybrid() const;
    /// Of the weights that feed one output channel.
    float weightScale(std::int64_t channel) const;
};

/// Whether float activations are rounded to 8 bits before they meet these weights.
bool areHybridWeights(const Value& weights);
/// Rounds to the 8-bit grid that just covers the values.
void roundToEightBits(std::span<float> values, bool asymmetric);
/// Writes the input of a hybrid operator as its weights meet it: rounded to 8 bits, a batch at a time.
void roundHybridInput(const KernelCall& call, Value& rounded);

/// Floats are summed as they are. Quantised tensors are summed exactly, as whole numbers in doubles, and
/// rescaled with the fixed-point arithmetic of TFLite's reference kernels.
class WeightedKernel : public Kernel {
public:
    bool prepare(const KernelCall& call) override;
    void invoke(const KernelCall& call) override;

protected:
    /// The three have one type, FLOAT32 or FLOAT64, and `sums` starts as zeros.
    virtual void accumulate(const KernelCall& call, const Value& input, const Value& weights,
                            Value& sums) const = 0;
    /// Brings the weights into the order that `accumulate` wants.
    virtual void arrange(const KernelCall& /*call*/, Value& /*weights*/) const {}

private:
    Value summable(const KernelCall& call, const Value& value) const;
    void loadWeights(const KernelCall& call);

    bool quantized_ = false;
    TensorType sumType_ = TensorType::FLOAT32;
    Value weights_;
};

} // namespace circlet::run
