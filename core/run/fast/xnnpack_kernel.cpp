#include "core/run/fast/xnnpack_kernel.h"

#include <algorithm>

namespace circlet::run {

bool isAllFinite(const Value& value) {
    if (value.type() != TensorType::FLOAT32 || value.knownFinite) {
        return true;
    }
    // Only a full exponent carries into the sign bit. Blocks of a fixed length get vector instructions.
    constexpr std::int64_t blockLength = 64;
    const auto carry = [](std::uint32_t bits) { return (bits & 0x7f800000U) + 0x00800000U; };
    const std::uint32_t* bits = value.data<std::uint32_t>();
    const std::uint32_t* end = bits + value.size();
    std::uint32_t carries = 0;
    for (; end - bits >= blockLength; bits += blockLength) {
        for (std::int64_t i = 0; i < blockLength; ++i) {
            carries |= carry(bits[i]);
        }
    }
    for (; bits != end; ++bits) {
        carries |= carry(*bits);
    }
    return carries >> 31 == 0;
}

bool isXnnpackType(const Value& value) {
    if (value.type() != TensorType::INT8 && value.type() != TensorType::UINT8) {
        return value.type() == TensorType::FLOAT32;
    }
    return hasOneGrid(value) && std::isnormal(value.scale());
}

bool haveXnnpackType(const Value& a, const Value& b) {
    return a.type() == b.type() && isXnnpackType(a) && isXnnpackType(b);
}

bool XnnpackKernel::prepare(const KernelCall& call) {
    static const bool available = xnn_initialize(nullptr) == xnn_status_success;
    const auto isUnfit = [](const Value* input) {
        return input != nullptr && (input->size() == 0 || (input->constant && !isAllFinite(*input)));
    };
    if (!available || call.output().size() == 0 || !isXnnpackType(call.output()) ||
        !clampOf(call.activation()) || std::ranges::any_of(call.inputs, isUnfit)) {
        return false;
    }
    xnn_operator_t created = nullptr;
    const xnn_status status = create(call, &created);
    operator_.reset(created);
    return status == xnn_status_success;
}

void XnnpackKernel::invoke(const KernelCall& call) {
    std::vector<const std::uint8_t*> places{call.output().bytes()};
    for (const Value* input : call.inputs) {
        if (input != nullptr && !input->constant && !isAllFinite(*input)) {
            runReference(call);
            return;
        }
        places.push_back(input != nullptr ? input->bytes() : nullptr);
    }
    beforeRun(call);
    bool succeeded = false;
    call.context->threads.share(work(call), [&](pthreadpool_t pool) {
        succeeded = (places == boundTo_ || setUp(call, operator_.get(), pool) == xnn_status_success) &&
                    xnn_run_operator(operator_.get(), pool) == xnn_status_success;
    });
    if (!succeeded) {
        boundTo_.clear();
        runReference(call);
        return;
    }
    boundTo_ = std::move(places);
    fellBack_ = false;
    call.output().knownFinite = true;
}

void XnnpackKernel::runReference(const KernelCall& call) {
    if (!reference_) {
        reference_ = prepareKernel(*registry().find(call.definition), call, false);
    }
    reference_->invoke(call);
    fellBack_ = true;
    call.output().knownFinite = false;
}

} // namespace circlet::run
