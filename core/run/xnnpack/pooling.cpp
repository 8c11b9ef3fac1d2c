#include "core/ops/geometry.h"
#include "core/run/kernels/window.h"
#include "core/run/xnnpack/kernel.h"

namespace circlet::run {
namespace {

/// `dilations` are for the function that takes them.
template <class Define, class... Dilations>
xnn_status definePooling(const KernelCall& call, XnnpackGraph& graph, Define function,
                         Dilations... dilations) {
    const Window window = poolingWindow(call);
    const Bounds<float> bounds = outputBounds(call);
    const std::uint32_t input = graph.input(call.input(), call.input().shape());
    const std::uint32_t output = graph.output(call.output(), call.output().shape());
    return function(graph.get(), narrow(window.height.padBefore), narrow(window.width.padAfter),
                    narrow(window.height.padAfter), narrow(window.width.padBefore),
                    narrow(window.height.window), narrow(window.width.window), narrow(window.height.stride),
                    narrow(window.width.stride), dilations..., bounds.lowest, bounds.highest, input, output,
                    0);
}

/// XNNPACK keeps a pointer for each tap, also for those far outside the image.
bool hasFitWindow(const KernelCall& call) {
    const Window window = poolingWindow(call);
    return haveXnnpackType(call.input(), call.output()) && window.height.window <= 2 * window.height.input &&
           window.width.window <= 2 * window.width.input;
}

class XnnpackMaxPool final : public XnnpackKernel {
    bool takes(const KernelCall& call) override {
        return hasFitWindow(call) && call.input().scale() == call.output().scale() &&
               call.input().zeroPoint() == call.output().zeroPoint();
    }
    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        return definePooling(call, graph, xnn_define_max_pooling_2d, 1U, 1U);
    }
};

/// Only in float: XNNPACK's quantised one counts the padding, and there is none for INT8.
class XnnpackAveragePool final : public XnnpackKernel {
    bool takes(const KernelCall& call) override {
        return hasFitWindow(call) && call.input().type() == TensorType::FLOAT32;
    }
    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        return definePooling(call, graph, xnn_define_average_pooling_2d);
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

    bool takes(const KernelCall& call) override {
        // The limit keeps the 32-bit sums, and the factor that divides them, within what XNNPACK takes.
        return haveXnnpackType(call.input(), call.output()) && coversImage(call) &&
               call.input().extent(1, 3) < 1 << 22;
    }

    xnn_status define(const KernelCall& call, XnnpackGraph& graph) const override {
        const Value& image = call.input();
        const Bounds<float> bounds = outputBounds(call);
        const std::uint32_t input = graph.input(image, image.shape());
        const std::uint32_t output = graph.output(call.output(), {image.dim(0), image.dim(3)});
        return xnn_define_global_average_pooling_2d(graph.get(), bounds.lowest, bounds.highest, input, output,
                                                    0);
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
