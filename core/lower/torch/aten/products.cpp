#include "core/builder/formula/einsum.h"
#include "core/lower/torch/aten/formulas.h"

namespace circlet::lower::torch {
namespace {

Value productOf(AtenCall& call, std::string_view left, std::string_view right, const Value& addend = {}) {
    const Value weights = call.untransposed(right);
    return multiply(call.operand(left), weights ? weights : call.operand(right), static_cast<bool>(weights),
                    addend);
}

Lower productWith(const char* right) {
    return [right](AtenCall& call) { return productOf(call, "self", right); };
}

/// `beta * self + alpha * (left @ right)`, where a beta of 0 leaves `self` out, NaNs and all.
Lower scaledProduct(const char* left, const char* right) {
    return [=](AtenCall& call) {
        call.ignore({"self"});
        const Value addend = call.real("beta", 1) == 0 ? Value() : scaledBy(call, call.operand(), "beta");
        if (call.real("alpha", 1) == 1) {
            return productOf(call, left, right, addend);
        }
        const Value scaled = scaledBy(call, productOf(call, left, right), "alpha");
        return addend ? scaled + addend : scaled;
    };
}

Results lowerLinear(AtenCall& call) {
    return linear(call.operand("input"), call.operand("weight"), call.optionalOperand("bias"));
}

Results lowerEinsum(AtenCall& call) {
    // The path is only an order of work.
    call.ignore({"path"});
    return einsum(call.text("equation"), call.tensors("tensors"));
}

Results lowerTensorDot(AtenCall& call) {
    Labelled a{call.operand(), axesFrom(0, call.tensor().rank())};
    Labelled b{call.operand("other"), axesFrom(a.value.rank(), a.value.rank() + call.tensor("other").rank())};
    Axes output = axesFrom(0, a.value.rank() + b.value.rank());
    const Axes ofFirst = call.integers("dims_self");
    const Axes ofSecond = call.perDimension("dims_other", std::ssize(ofFirst), 0);
    for (std::size_t pair = 0; pair < ofFirst.size(); ++pair) {
        std::int64_t& label = b.labels.at(b.value.axis(ofSecond[pair]));
        std::erase(output, label);
        label = a.value.axis(ofFirst[pair]);
        std::erase(output, label);
    }
    return contract({a, b}, output);
}

} // namespace

void addProducts(Registry& registry) {
    registry.add("linear", lowerLinear);
    registry.add("matmul linalg_matmul vdot", productWith("other"));
    registry.add("mm bmm", productWith("mat2"));
    registry.add("mv", productWith("vec"));
    registry.add("dot", productWith("tensor"));
    registry.add("addmm", scaledProduct("mat1", "mat2"));
    registry.add("addmv", scaledProduct("mat", "vec"));
    registry.add("baddbmm", scaledProduct("batch1", "batch2"));
    registry.add("outer ger",
                 [](AtenCall& call) { return unsqueeze(call.operand(), 1) * call.operand("vec2"); });
    registry.add("einsum", lowerEinsum);
    registry.add("tensordot", lowerTensorDot);
}

} // namespace circlet::lower::torch
