#include "core/run/fast/families.h"
#include "core/run/fast/xnnpack_kernel.h"

namespace circlet::run {
namespace {

/// One operator of two inputs in one type. Its constructor's signature tells what it wants to know.
template <class T, auto Create, auto Bind>
class XnnpackBinary : public XnnpackKernel {
    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        const Value& left = call.input(0);
        const Value& right = call.input(1);
        const Value& output = call.output();
        if (output.type() != tensorTypeOf<T>() || !haveXnnpackType(left, output) ||
            !haveXnnpackType(right, output) || output.rank() > XNN_MAX_TENSOR_DIMS) {
            return declined;
        }
        [[maybe_unused]] const auto bounds = outputBounds<T>(call);
        if constexpr (std::is_integral_v<T>) {
            return Create(zeroPointOf<T>(left), left.scale(), zeroPointOf<T>(right), right.scale(),
                          zeroPointOf<T>(output), output.scale(), bounds.lowest, bounds.highest, 0, created);
        } else if constexpr (std::is_invocable_v<decltype(Create), std::uint32_t, xnn_operator_t*>) {
            return Create(0, created);
        } else {
            return Create(bounds.lowest, bounds.highest, 0, created);
        }
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        const std::vector<std::size_t> left(call.input(0).shape().begin(), call.input(0).shape().end());
        const std::vector<std::size_t> right(call.input(1).shape().begin(), call.input(1).shape().end());
        return Bind(op, left.size(), left.data(), right.size(), right.data(), call.input(0).data<T>(),
                    call.input(1).data<T>(), call.output().data<T>(), pool);
    }
};

template <class T, auto Create, auto Bind>
void addXnnpackBinary(Registry& registry, Opcode opcode) {
    registry.addFast(opcode, makeKernel<XnnpackBinary<T, Create, Bind>>);
}

/// Division makes NaN out of finite numbers, which XNNPACK gives as an infinity.
class XnnpackDivide final : public XnnpackBinary<float, xnn_create_divide_nd_f32, xnn_setup_divide_nd_f32> {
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

/// A float operator of one input. `Parameters` gives what it takes beside the sizes, as a tuple.
template <auto Create, auto Bind, class Parameters>
class XnnpackUnary : public XnnpackKernel {
protected:
    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        if (call.input().type() != TensorType::FLOAT32 || call.output().type() != TensorType::FLOAT32) {
            return declined;
        }
        const std::size_t row = asSize(rowLength(call));
        return std::apply([&](auto... more) { return Create(row, row, row, more..., 0, created); },
                          Parameters()(call));
    }

private:
    virtual std::int64_t rowLength(const KernelCall& /*call*/) const { return 1; }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        return Bind(op, asSize(call.input().size() / rowLength(call)), call.input().data<float>(),
                    call.output().data<float>(), pool);
    }
};

struct NoParameters {
    std::tuple<> operator()(const KernelCall& /*call*/) const { return {}; }
};

template <auto Create, auto Bind, class Parameters = NoParameters>
void addXnnpackUnary(Registry& registry, Opcode opcode, Parameters /*parameters*/ = {}) {
    registry.addFast(opcode, makeKernel<XnnpackUnary<Create, Bind, Parameters>>);
}

template <Activation Clamp>
void addXnnpackClamp(Registry& registry, Opcode opcode) {
    addXnnpackUnary<xnn_create_clamp_nc_f32, xnn_setup_clamp_nc_f32>(registry, opcode, [](const KernelCall&) {
        const Bounds<float> bounds = clampOf(Clamp).value();
        return std::tuple(bounds.lowest, bounds.highest);
    });
}

class XnnpackSoftmax final
    : public XnnpackUnary<xnn_create_softmax_nc_f32, xnn_setup_softmax_nc_f32, NoParameters> {
    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        return call.options.real("beta") == 1 ? XnnpackUnary::create(call, created) : declined;
    }
    std::int64_t rowLength(const KernelCall& call) const override { return call.input().dim(-1); }
};

} // namespace

void addXnnpackElementWise(Registry& registry) {
    using std::int8_t;
    using std::uint8_t;
    addXnnpackBinary<float, xnn_create_add_nd_f32, xnn_setup_add_nd_f32>(registry, Opcode::ADD);
    addXnnpackBinary<int8_t, xnn_create_add_nd_qs8, xnn_setup_add_nd_qs8>(registry, Opcode::ADD);
    addXnnpackBinary<uint8_t, xnn_create_add_nd_qu8, xnn_setup_add_nd_qu8>(registry, Opcode::ADD);
    addXnnpackBinary<float, xnn_create_subtract_nd_f32, xnn_setup_subtract_nd_f32>(registry, Opcode::SUB);
    addXnnpackBinary<int8_t, xnn_create_subtract_nd_qs8, xnn_setup_subtract_nd_qs8>(registry, Opcode::SUB);
    addXnnpackBinary<uint8_t, xnn_create_subtract_nd_qu8, xnn_setup_subtract_nd_qu8>(registry, Opcode::SUB);
    addXnnpackBinary<float, xnn_create_multiply_nd_f32, xnn_setup_multiply_nd_f32>(registry, Opcode::MUL);
    addXnnpackBinary<int8_t, xnn_create_multiply_nd_qs8, xnn_setup_multiply_nd_qs8>(registry, Opcode::MUL);
    addXnnpackBinary<uint8_t, xnn_create_multiply_nd_qu8, xnn_setup_multiply_nd_qu8>(registry, Opcode::MUL);
    addXnnpackBinary<float, xnn_create_maximum_nd_f32, xnn_setup_maximum_nd_f32>(registry, Opcode::MAXIMUM);
    addXnnpackBinary<float, xnn_create_minimum_nd_f32, xnn_setup_minimum_nd_f32>(registry, Opcode::MINIMUM);
    addXnnpackBinary<float, xnn_create_squared_difference_nd_f32, xnn_setup_squared_difference_nd_f32>(
        registry, Opcode::SQUARED_DIFFERENCE);
    registry.addFast(Opcode::DIV, makeKernel<XnnpackDivide>);

    addXnnpackClamp<Activation::RELU>(registry, Opcode::RELU);
    addXnnpackClamp<Activation::RELU6>(registry, Opcode::RELU6);
    addXnnpackClamp<Activation::RELU_N1_TO_1>(registry, Opcode::RELU_N1_TO_1);
    addXnnpackUnary<xnn_create_sigmoid_nc_f32, xnn_setup_sigmoid_nc_f32>(registry, Opcode::LOGISTIC);
    addXnnpackUnary<xnn_create_hardswish_nc_f32, xnn_setup_hardswish_nc_f32>(registry, Opcode::HARD_SWISH);
    addXnnpackUnary<xnn_create_abs_nc_f32, xnn_setup_abs_nc_f32>(registry, Opcode::ABS);
    addXnnpackUnary<xnn_create_negate_nc_f32, xnn_setup_negate_nc_f32>(registry, Opcode::NEG);
    addXnnpackUnary<xnn_create_square_nc_f32, xnn_setup_square_nc_f32>(registry, Opcode::SQUARE);
    addXnnpackUnary<xnn_create_floor_nc_f32, xnn_setup_floor_nc_f32>(registry, Opcode::FLOOR);
    addXnnpackUnary<xnn_create_ceiling_nc_f32, xnn_setup_ceiling_nc_f32>(registry, Opcode::CEIL);
    addXnnpackUnary<xnn_create_elu_nc_f32, xnn_setup_elu_nc_f32>(
        registry, Opcode::ELU, [](const KernelCall&) { return std::tuple(1.0F); });
    addXnnpackUnary<xnn_create_leaky_relu_nc_f32, xnn_setup_leaky_relu_nc_f32>(
        registry, Opcode::LEAKY_RELU,
        [](const KernelCall& call) { return std::tuple(call.options.real("alpha")); });
    registry.addFast(Opcode::SOFTMAX, makeKernel<XnnpackSoftmax>);
}

} // namespace circlet::run
