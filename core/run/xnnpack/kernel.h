#pragma once

#include "core/run/kernels/arithmetic.h"
#include "core/run/xnnpack/graph.h"

namespace circlet::run {

/// A kernel that is one XNNPACK node. XNNPACK turns NaN into other numbers, so while a float input
/// is not finite the reference kernel runs in its place.
class XnnpackKernel : public Kernel {
public:
    bool prepare(const KernelCall& call) final;
    void invoke(const KernelCall& call) override;
    std::string_view library() const final { return fellBack_ ? "reference" : "XNNPACK"; }

protected:
    /// False to decline. It is called once, before the others.
    virtual bool takes(const KernelCall& call) = 0;
    /// Adds the tensors and the node.
    virtual xnn_status define(const KernelCall& call, XnnpackGraph& graph) const = 0;
    /// Roughly how many operations one call takes.
    virtual std::int64_t work(const KernelCall& call) const {
        return call.output().size() + call.input().size();
    }
    virtual std::uint64_t packedBytes(const KernelCall& /*call*/) const { return 0; }
    virtual void beforeRun(const KernelCall& /*call*/) {}
    void runReference(const KernelCall& call);

private:
    XnnpackRuntime build(const KernelCall& call, pthreadpool_t pool) const;

    std::int64_t work_ = 0;
    Reservation packed_;
    XnnpackRuntime runtime_;
    /// A runtime is tied to its threads. While they rest, a kernel with few weights makes a second one.
    bool mayRunAlone_ = false;
    XnnpackRuntime alone_;
    std::unique_ptr<Kernel> reference_;
    bool fellBack_ = false;
};

/// FLOAT32, or INT8 or UINT8 with one sound scale and zero point: all that XNNPACK computes in.
bool isXnnpackType(const Value& value);
/// Whether both have one such type.
bool haveXnnpackType(const Value& a, const Value& b);

/// What XNNPACK asks of any operator: no empty tensor, finite constants, and a clamp for an activation.
bool suitsXnnpack(const KernelCall& call);
bool hasFiniteInputs(const KernelCall& call);

/// The fused activation, which `prepare` has found to be a clamp. For a quantised output, the ends lie on
/// its grid, so that XNNPACK's way of rounding them does not matter.
Bounds<float> outputBounds(const KernelCall& call);

/// For sizes that have been found to fit.
inline std::uint32_t narrow(std::int64_t number) {
    return static_cast<std::uint32_t>(number);
}

/// Before XNNPACK's own, which it stands in for.
void addVnniConvolutions(Registry& registry);
void addXnnpackProducts(Registry& registry);
void addXnnpackConvolutions(Registry& registry);
void addXnnpackPooling(Registry& registry);
void addXnnpackElementWise(Registry& registry);

} // namespace circlet::run
