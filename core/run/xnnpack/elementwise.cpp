#include "core/run/xnnpack/kernel.h"

namespace circlet::run {
namespace {

/// An operator of two inputs in one type. XNNPACK takes a fused activation, and 8-bit types, for the
/// arithmetic ones only.
template <auto Define>
class XnnpackBinary : public XnnpackKernel {
    static constexpr bool isArithmetic =
        std::is_invocable_v<decltype(Define), xnn_subgraph_t, float, float, std::uint32_t, std::uint32_t,
                            std::uint32_t, std::uint32_t>;

    bool takes(const KernelCall& call) override {
        const Value& output = call.output();
        return haveXnnpackType(call.input(0), output) && haveXnnpackType(call.input(1), output) &&
               output.rank() <= XNN_MAX_TENSOR_DIMS &&
               (output.type() == TensorType::FLOAT32 ||
                (isArithmetic && call.opcode != Opcode::DIV && hasFitScales(call)));
    }

    /// Debian 12's XNNPACK refuses other factors, and Debian 13's does not look.
    static bool hasFitScales(const KernelCall& call) {
        const float left = call.input(0).scale();
        const float right = call.input(1).scale();
        const auto fits = [&](float scale, float least) {
            const float factor = scale / call.output().scale();
            return factor >= least && factor < 0x1p8F;
        };
        return call.opcode == Opcode::MUL ? fits(left * right, 0x1p-16F)
                                          : fits(left, 0x1p-10F) && fits(right, 0x1p-10F);
    }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        const auto shapeOf = [](const Value& value) { return value.rank() > 0 ? value.shape() : Shape{1}; };
        const std::uint32_t left = graph.input(call.input(0), shapeOf(call.input(0)));
        const std::uint32_t right = graph.input(call.input(1), shapeOf(call.input(1)));
        const std::uint32_t output = graph.output(call.output(), shapeOf(call.output()));
        if constexpr (isArithmetic) {
            const Bounds<float> bounds = outputBounds(call);
            return Define(graph.get(), bounds.lowest, bounds.highest, left, right, output, 0);
        } else {
            return Define(graph.get(), left, right, output, 0);
        }
    }
};

/// Division makes NaN out of finite numbers, which XNNPACK gives as an infinity.
class XnnpackDivide final : public XnnpackBinary<xnn_define_divide> {
    void invoke(const KernelCall& call) override {
        if (call.activation() == Activation::NONE) {
            XnnpackKernel::invoke(call);
            call.output().knownFinite = false;
        }
        if (call.activation() != Activation::NONE || !isAllFinite(call.output())) {
            runReference(call);
        }
    }
};

/// A float operator of one input. `Parameters` gives what it takes beside the tensors, as a tuple.
template <auto Define, class Parameters>
class XnnpackUnary : public XnnpackKernel {
protected:
    bool takes(const KernelCall& call) override {
        return call.input().type() == TensorType::FLOAT32 && call.output().type() == TensorType::FLOAT32;
    }

private:
    virtual std::int64_t rowLength(const KernelCall& /*call*/) const { return 1; }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        const Shape shape{call.input().size() / rowLength(call), rowLength(call)};
        const std::uint32_t input = graph.input(call.input(), shape);
        const std::uint32_t output = graph.output(call.output(), shape);
        return std::apply([&](auto... more) { return Define(graph.get(), more..., input, output, 0); },
                          Parameters()(call));
    }
};

struct NoParameters {
    std::tuple<> operator()(const KernelCall& /*call*/) const { return {}; }
};

template <auto Define, class Parameters = NoParameters>
void addUnary(Registry& registry, Opcode opcode, Parameters /*parameters*/ = {}) {
    registry.addFast(opcode, makeKernel<XnnpackUnary<Define, Parameters>>);
}

template <Activation Clamp>
void addClamp(Registry& registry, Opcode opcode) {
    addUnary<xnn_define_clamp>(registry, opcode, [](const KernelCall&) {
        const Bounds<float> bounds = clampOf(Clamp).value();
        return std::tuple(bounds.lowest, bounds.highest);
    });
}

class XnnpackSoftmax final : public XnnpackUnary<xnn_define_softmax, NoParameters> {
    bool takes(const KernelCall& call) override {
        return call.options.real("beta") == 1 && XnnpackUnary::takes(call);
    }
    std::int64_t rowLength(const KernelCall& call) const override { return call.input().dim(-1); }
};

} // namespace

void addXnnpackElementWise(Registry& registry) {
    registry.addFast(Opcode::ADD, makeKernel<XnnpackBinary<xnn_define_add2>>);
    registry.addFast(Opcode::SUB, makeKernel<XnnpackBinary<xnn_define_subtract>>);
    registry.addFast(Opcode::MUL, makeKernel<XnnpackBinary<xnn_define_multiply2>>);
    registry.addFast(Opcode::DIV, makeKernel<XnnpackDivide>);
    registry.addFast(Opcode::MAXIMUM, makeKernel<XnnpackBinary<xnn_define_maximum2>>);
    registry.addFast(Opcode::MINIMUM, makeKernel<XnnpackBinary<xnn_define_minimum2>>);
    registry.addFast(Opcode::SQUARED_DIFFERENCE, makeKernel<XnnpackBinary<xnn_define_squared_difference>>);

    addClamp<Activation::RELU>(registry, Opcode::RELU);
    addClamp<Activation::RELU6>(registry, Opcode::RELU6);
    addClamp<Activation::RELU_N1_TO_1>(registry, Opcode::RELU_N1_TO_1);
    addUnary<xnn_define_sigmoid>(registry, Opcode::LOGISTIC);
    addUnary<xnn_define_hardswish>(registry, Opcode::HARD_SWISH);
    addUnary<xnn_define_abs>(registry, Opcode::ABS);
    addUnary<xnn_define_negate>(registry, Opcode::NEG);
    addUnary<xnn_define_square>(registry, Opcode::SQUARE);
    addUnary<xnn_define_floor>(registry, Opcode::FLOOR);
    addUnary<xnn_define_ceiling>(registry, Opcode::CEIL);
    addUnary<xnn_define_elu>(registry, Opcode::ELU, [](const KernelCall&) { return std::tuple(1.0F); });
    addUnary<xnn_define_leaky_relu>(registry, Opcode::LEAKY_RELU, [](const KernelCall& call) {
        return std::tuple(call.options.real("alpha"));
    });
    registry.addFast(Opcode::SOFTMAX, makeKernel<XnnpackSoftmax>);
}

} // namespace circlet::run
