// Quantised operators that the libraries have only in float: INT16, a per-channel TRANSPOSE_CONV,
// BATCH_MATMUL. Converting on the way in and out costs far less than the reference loops do.
#include "core/run/engine/convert.h"
#include "core/run/engine/staging.h"
#include "core/run/fast/families.h"
#include "core/run/kernels/weighted.h"

#include <algorithm>

namespace circlet::run {
namespace {

class ThroughFloat : public Kernel {
public:
    bool prepare(const KernelCall& call) override {
        if (!isNarrowQuantized(&call.output())) {
            return false;
        }
        real_ = call;
        copies_.resize(call.inputs.size());
        for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
            if (isNarrowQuantized(call.inputs[slot])) {
                Value& copy = copies_[slot];
                copy.setShape(call.input(slot).shape());
                if (call.input(slot).constant) {
                    copy = convertedTo(TensorType::FLOAT32, call.input(slot), call.budget());
                    copy.constant = true;
                }
                real_.inputs[slot] = &copy;
            }
        }
        output_.setShape(call.output().shape());
        real_.outputs = {&output_};
        if (!convertBias(call, real_)) {
            return false;
        }
        kernel_ = prepareFastKernel(*registry().find(call.definition), real_);
        return kernel_ != nullptr;
    }

    void invoke(const KernelCall& call) override {
        std::vector<Value*> temporaries{&output_};
        for (std::size_t slot = 0; slot < call.inputs.size(); ++slot) {
            if (Value& copy = copies_[slot]; real_.inputs[slot] == &copy && !copy.constant) {
                copy = convertedTo(TensorType::FLOAT32, call.input(slot), call.budget());
                temporaries.push_back(&copy);
            }
        }
        output_.allocate(call.output().shape(), call.budget());
        kernel_->invoke(real_);
        quantizeValues(output_, call.output());
        std::ranges::for_each(temporaries, &Value::release);
    }

    std::string_view library() const override { return kernel_->library(); }

private:
    /// False to decline.
    virtual bool convertBias(const KernelCall& /*call*/, KernelCall& /*real*/) { return true; }

    KernelCall real_;
    std::vector<Value> copies_;
    Value output_;
    std::unique_ptr<Kernel> kernel_;
};

/// The bias is in units of the products, as the reference kernels take it.
class WeightedThroughFloat final : public ThroughFloat {
    bool convertBias(const KernelCall& call, KernelCall& real) override {
        const WeightedOperands operands(call);
        const Value* bias = operands.bias;
        if (!operands.isQuantized() || bias == nullptr) {
            return operands.isQuantized();
        }
        if (!bias->constant || !isInteger(bias->type()) || elementSize(bias->type()) < 4 ||
            bias->size() != operands.output.dim(-1)) {
            return false;
        }
        bias_.allocate(bias->shape(), call.budget());
        castValues(*bias, bias_);
        for (std::int64_t channel = 0; float& offset : bias_.values<float>()) {
            offset *= operands.input.scale() * operands.weightScale(channel++);
        }
        bias_.constant = true;
        std::ranges::replace(real.inputs, bias, &bias_);
        return true;
    }

    Value bias_;
};

} // namespace

void addKernelsThroughFloat(Registry& registry) {
    using enum BuiltinOperator;
    for (const Opcode opcode : {CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV, FULLY_CONNECTED, BATCH_MATMUL}) {
        registry.addFast(opcode, makeKernel<WeightedThroughFloat>);
    }
    for (const Opcode opcode : {AVERAGE_POOL_2D, MAX_POOL_2D, SOFTMAX}) {
        registry.addFast(opcode, makeKernel<ThroughFloat>);
    }
}

} // namespace circlet::run
