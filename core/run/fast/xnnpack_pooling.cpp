#include "core/ops/geometry.h"
#include "core/run/fast/families.h"
#include "core/run/fast/xnnpack_kernel.h"
#include "core/run/kernels/window.h"

namespace circlet::run {
namespace {

/// Passes the paddings, the window and the strides, with which the constructors begin.
template <class Create, class... Rest>
xnn_status createPooling(const KernelCall& call, Create function, Rest... rest) {
    const Window window = poolingWindow(call);
    const auto narrow = [](std::int64_t number) { return static_cast<std::uint32_t>(number); };
    return function(narrow(window.height.padBefore), narrow(window.width.padAfter),
                    narrow(window.height.padAfter), narrow(window.width.padBefore),
                    narrow(window.height.window), narrow(window.width.window), narrow(window.height.stride),
                    narrow(window.width.stride), rest...);
}

/// XNNPACK keeps a pointer for each tap, also for those far outside the image.
bool hasFitWindow(const KernelCall& call) {
    const Window window = poolingWindow(call);
    return haveXnnpackType(call.input(), call.output()) && window.height.window <= 2 * window.height.input &&
           window.width.window <= 2 * window.width.input;
}

template <class T>
xnn_status bindPooling(xnn_status (*function)(xnn_operator_t, size_t, size_t, size_t, const T*, T*,
                                              pthreadpool_t),
                       const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) {
    const Value& input = call.input();
    return function(op, asSize(input.dim(0)), asSize(input.dim(1)), asSize(input.dim(2)), input.data<T>(),
                    call.output().data<T>(), pool);
}

class XnnpackMaxPool final : public XnnpackKernel {
    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        const Value& input = call.input();
        if (!hasFitWindow(call) || input.scale() != call.output().scale() ||
            input.zeroPoint() != call.output().zeroPoint()) {
            return declined;
        }
        const std::size_t channels = asSize(input.dim(3));
        const auto make = [&]<class T>(auto function, T) {
            const auto bounds = outputBounds<T>(call);
            return createPooling(call, function, 1U, 1U, channels, channels, channels, bounds.lowest,
                                 bounds.highest, 0U, created);
        };
        switch (input.type()) {
        case TensorType::INT8: return make(xnn_create_max_pooling2d_nhwc_s8, std::int8_t{});
        case TensorType::UINT8: return make(xnn_create_max_pooling2d_nhwc_u8, std::uint8_t{});
        default: return make(xnn_create_max_pooling2d_nhwc_f32, float{});
        }
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        switch (call.input().type()) {
        case TensorType::INT8: return bindPooling(xnn_setup_max_pooling2d_nhwc_s8, call, op, pool);
        case TensorType::UINT8: return bindPooling(xnn_setup_max_pooling2d_nhwc_u8, call, op, pool);
        default: return bindPooling(xnn_setup_max_pooling2d_nhwc_f32, call, op, pool);
        }
    }
};

/// Only in float: XNNPACK's quantised one counts the padding, and there is none for INT8.
class XnnpackAveragePool final : public XnnpackKernel {
    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        if (!hasFitWindow(call) || call.input().type() != TensorType::FLOAT32) {
            return declined;
        }
        const std::size_t channels = asSize(call.input().dim(3));
        const auto bounds = outputBounds<float>(call);
        return createPooling(call, xnn_create_average_pooling2d_nhwc_f32, channels, channels, channels,
                             bounds.lowest, bounds.highest, 0U, created);
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        return bindPooling(xnn_setup_average_pooling2d_nhwc_f32, call, op, pool);
    }
};

/// A MEAN over height and width, or an average pooling whose window is the whole image.
class XnnpackGlobalAverage final : public XnnpackKernel {
    static bool coversImage(const KernelCall& call) {
        if (call.opcode == Opcode::MEAN) {
            return call.input(1).constant && axisMask(call.integers(1), call.input().shape().size()) ==
                                                 std::vector{false, true, true, false};
        }
        const Window window = poolingWindow(call);
        return window.positionCount() == window.batches && window.height.window == window.height.input &&
               window.width.window == window.width.input &&
               window.height.padBefore + window.width.padBefore == 0;
    }

    xnn_status create(const KernelCall& call, xnn_operator_t* created) override {
        const Value& input = call.input();
        const Value& output = call.output();
        // The limit keeps the 32-bit sums, and the factor that divides them, within what XNNPACK takes.
        if (!haveXnnpackType(input, output) || !coversImage(call) || input.extent(1, 3) >= 1 << 22) {
            return declined;
        }
        const std::size_t channels = asSize(input.dim(3));
        const auto make = [&]<class T>(auto function, T, auto... quantization) {
            const auto bounds = outputBounds<T>(call);
            return function(channels, channels, channels, quantization..., bounds.lowest, bounds.highest, 0,
                            created);
        };
        const auto makeQuantized = [&]<class T>(auto function, T type) {
            return make(function, type, zeroPointOf<T>(input), input.scale(), zeroPointOf<T>(output),
                        output.scale());
        };
        switch (input.type()) {
        case TensorType::INT8: return makeQuantized(xnn_create_global_average_pooling_nwc_qs8, std::int8_t{});
        case TensorType::UINT8:
            return makeQuantized(xnn_create_global_average_pooling_nwc_qu8, std::uint8_t{});
        default: return make(xnn_create_global_average_pooling_nwc_f32, float{});
        }
    }

    xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) override {
        const Value& input = call.input();
        const auto bind = [&]<class T>(auto function, T) {
            return function(op, asSize(input.dim(0)), asSize(input.extent(1, 3)), input.data<T>(),
                            call.output().data<T>(), pool);
        };
        switch (input.type()) {
        case TensorType::INT8: return bind(xnn_setup_global_average_pooling_nwc_qs8, std::int8_t{});
        case TensorType::UINT8: return bind(xnn_setup_global_average_pooling_nwc_qu8, std::uint8_t{});
        default: return bind(xnn_setup_global_average_pooling_nwc_f32, float{});
        }
    }
};

} // namespace

void addXnnpackPooling(Registry& registry) {
    registry.addFast(Opcode::MAX_POOL_2D, makeKernel<XnnpackMaxPool>);
    registry.addFast(Opcode::AVERAGE_POOL_2D, makeKernel<XnnpackGlobalAverage>);
    registry.addFast(Opcode::AVERAGE_POOL_2D, makeKernel<XnnpackAveragePool>);
    registry.addFast(Opcode::MEAN, makeKernel<XnnpackGlobalAverage>);
}

} // namespace circlet::run
