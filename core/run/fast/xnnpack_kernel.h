#pragma once

#include "core/run/kernels/arithmetic.h"

#include <xnnpack.h>

namespace circlet::run {

/// A kernel that is one XNNPACK operator. XNNPACK turns NaN into other numbers, so while a float input
/// is not finite the reference kernel runs in its place.
class XnnpackKernel : public Kernel {
public:
    bool prepare(const KernelCall& call) final;
    void invoke(const KernelCall& call) override;
    std::string_view library() const final { return fellBack_ ? "reference" : "XNNPACK"; }

protected:
    /// What `create` answers for an operator that XNNPACK cannot take.
    static constexpr xnn_status declined = xnn_status_unsupported_parameter;

    virtual xnn_status create(const KernelCall& call, xnn_operator_t* created) = 0;
    /// Binds the operator to the tensors. It is called again when they have moved.
    virtual xnn_status setUp(const KernelCall& call, xnn_operator_t op, pthreadpool_t pool) = 0;
    /// Roughly how many operations one call takes.
    virtual std::int64_t work(const KernelCall& call) const {
        return call.output().size() + call.input().size();
    }
    virtual void beforeRun(const KernelCall& /*call*/) {}
    void runReference(const KernelCall& call);

private:
    std::unique_ptr<xnn_operator, decltype(&xnn_delete_operator)> operator_{nullptr, xnn_delete_operator};
    std::vector<const std::uint8_t*> boundTo_;
    std::unique_ptr<Kernel> reference_;
    bool fellBack_ = false;
};

/// True for any type but FLOAT32.
bool isAllFinite(const Value& value);

/// FLOAT32, or INT8 or UINT8 with one sound scale and zero point: all that XNNPACK computes in.
bool isXnnpackType(const Value& value);
/// Whether both have one such type.
bool haveXnnpackType(const Value& a, const Value& b);

template <class T>
T zeroPointOf(const Value& value) {
    return static_cast<T>(value.zeroPoint());
}

/// The fused activation, which `prepare` has found to be a clamp, in the output's own numbers.
template <class T>
Bounds<T> outputBounds(const KernelCall& call) {
    if constexpr (std::is_floating_point_v<T>) {
        return clampOf(call.activation()).value();
    } else {
        const auto bounds = storedClampOf(call.activation(), call.output()).value();
        return {static_cast<T>(bounds.lowest), static_cast<T>(bounds.highest)};
    }
}

inline std::size_t asSize(std::int64_t number) {
    return static_cast<std::size_t>(number);
}

} // namespace circlet::run
