#include "core/run/xnnpack/kernel.h"

#include "core/run/fast/families.h"

#include <algorithm>

namespace circlet::run {

bool isXnnpackType(const Value& value) {
    if (value.type() != TensorType::INT8 && value.type() != TensorType::UINT8) {
        return value.type() == TensorType::FLOAT32;
    }
    return hasOneGrid(value) && std::isnormal(value.scale());
}

bool haveXnnpackType(const Value& a, const Value& b) {
    return a.type() == b.type() && isXnnpackType(a) && isXnnpackType(b);
}

Bounds<float> outputBounds(const KernelCall& call) {
    const Value& output = call.output();
    if (output.type() == TensorType::FLOAT32 || call.activation() == Activation::NONE) {
        return clampOf(call.activation()).value();
    }
    const auto bounds = storedClampOf(call.activation(), output).value();
    const auto realOf = [&](std::int64_t stored) {
        return static_cast<float>(stored - output.zeroPoint()) * output.scale();
    };
    return {realOf(bounds.lowest), realOf(bounds.highest)};
}

bool suitsXnnpack(const KernelCall& call) {
    const auto isUnfit = [](const Value* input) {
        return input != nullptr && (input->size() == 0 || (input->constant && !isAllFinite(*input)));
    };
    return call.output().size() > 0 && isXnnpackType(call.output()) && clampOf(call.activation()) &&
           std::ranges::none_of(call.inputs, isUnfit);
}

bool hasFiniteInputs(const KernelCall& call) {
    return std::ranges::all_of(call.inputs, [](const Value* input) {
        return input == nullptr || input->constant || isAllFinite(*input);
    });
}

bool XnnpackKernel::prepare(const KernelCall& call) {
    if (!suitsXnnpack(call) || !takes(call)) {
        return false;
    }
    constexpr std::uint64_t mostPackedTwice = 1 << 20;
    work_ = work(call);
    pthreadpool_t pool = call.context->threads.poolFor(work_);
    mayRunAlone_ = pool != nullptr && packedBytes(call) <= mostPackedTwice;
    packed_ = Reservation(call.budget(), packedBytes(call) * (mayRunAlone_ ? 2 : 1), "packed weights");
    runtime_ = build(call, pool);
    return static_cast<bool>(runtime_);
}

XnnpackRuntime XnnpackKernel::build(const KernelCall& call, pthreadpool_t pool) const {
    XnnpackGraph graph;
    return graph.get() != nullptr && define(call, graph) == xnn_status_success ? graph.finish(pool)
                                                                               : XnnpackRuntime();
}

void XnnpackKernel::invoke(const KernelCall& call) {
    bool succeeded = false;
    if (hasFiniteInputs(call)) {
        beforeRun(call);
        call.context->threads.share(work_, [&](pthreadpool_t pool) {
            if (pool == nullptr && std::exchange(mayRunAlone_, false)) {
                alone_ = build(call, nullptr);
            }
            succeeded = (pool == nullptr && alone_ ? alone_ : runtime_).run();
        });
    }
    if (!succeeded) {
        runReference(call);
        return;
    }
    fellBack_ = false;
    call.output().knownFinite = true;
}

void XnnpackKernel::runReference(const KernelCall& call) {
    if (!reference_) {
        reference_ = prepareReferenceKernel(call);
    }
    reference_->invoke(call);
    fellBack_ = true;
    call.output().knownFinite = false;
}

void addXnnpackKernels(Registry& registry) {
    addVnniConvolutions(registry);
    addXnnpackProducts(registry);
    addXnnpackConvolutions(registry);
    addXnnpackPooling(registry);
    addXnnpackElementWise(registry);
}

} // namespace circlet::run
