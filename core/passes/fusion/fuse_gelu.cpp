//   x (1 + erf(x / √2)) / 2   and   x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2   ⇒   GELU(x)

#include "core/edit/legalize/erf_gelu.h"
#include "core/passes/fusion/algebra.h"
#include "core/passes/pass_list.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace circlet::passes {
namespace {

bool isErf(const Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) != Opcode::CUSTOM || rewriter.model().op(id).inputs.size() != 1 ||
        rewriter.model().op(id).outputs.size() != 1) {
        return false;
    }
    const std::string_view code = rewriter.model().customCode(rewriter.model().op(id));
    return code == "Erf" || code == "FlexErf";
}

/// The erf or tanh in `gate`, if that is one plus such a curve of x.
OpId geluCurveIn(const Rewriter& rewriter, TensorId gate, TensorId x) {
    const auto sum = withConstant(rewriter, rewriter.privateProducer(gate), Opcode::ADD);
    const OpId curve = sum && sum->value == 1 ? rewriter.privateProducer(sum->other) : OpId();
    const double slope = std::sqrt(2 / std::numbers::pi);
    if (rewriter.opcode(curve) == Opcode::TANH) {
        return isCubic(rewriter, rewriter.input(curve), x, {0, slope, 0, slope * 0.044715}) ? curve : OpId();
    }
    return isErf(rewriter, curve) && isCubic(rewriter, rewriter.input(curve), x, {0, 1 / std::numbers::sqrt2})
               ? curve
               : OpId();
}

/// TensorFlow's converter folds the half into the next weights.
bool isHalfFolded(const Rewriter& rewriter, OpId erf) {
    const Model& model = rewriter.model();
    if (!isErfOfGelu(model, erf)) {
        return false;
    }
    const OpId sum = model.consumers(rewriter.output(erf))[0].op;
    const OpId last = model.consumers(rewriter.output(sum))[0].op;
    const auto product = rewriter.inScope(sum) ? productAt(rewriter, last) : std::nullopt;
    const auto mayHalve = [&](const Use& use) { return rewriter.is(use.op, {Opcode::MUL, Opcode::DIV}); };
    return product && !isNear(product->scale, 0.5) &&
           std::ranges::none_of(model.consumers(rewriter.output(last)), mayHalve) &&
           rewriter.allows(last, Opcode::GELU, rewriter.input(erf));
}

void fuseGeluAt(Rewriter& rewriter, OpId id) {
    const auto product = productAt(rewriter, id);
    if (isErf(rewriter, id) && isHalfFolded(rewriter, id)) {
        rewriter.note(id, "is part of a GELU whose half lies elsewhere");
        erfToGelu(rewriter.editor(), id);
        return;
    }
    if (!product || product->factors.size() != 2 || !product->divisors.empty() ||
        !isNear(product->scale, 0.5)) {
        return;
    }
    for (const std::size_t side : {0, 1}) {
        const TensorId x = product->factors[side];
        const OpId curve = geluCurveIn(rewriter, product->factors[1 - side], x);
        if (curve.valid() && rewriter.dims(x) == rewriter.dims(rewriter.output(id)) &&
            rewriter.allows(id, Opcode::GELU, x)) {
            rewriter.note(id, "ends a GELU");
            rewriter.replace(id, Opcode::GELU, {x},
                             {{"approximate", rewriter.opcode(curve) == Opcode::TANH}});
            if (rewriter.inScope(curve)) {
                rewriter.remove(curve, id); // A custom operator does not go by itself.
            }
            return;
        }
    }
}

} // namespace

constinit const Pass fuseGelu{.name = "fuse-gelu",
                              .help = "Turns the erf and tanh formulas of GELU into the operator",
                              .group = PassGroup::Fusion,
                              .pattern = fuseGeluAt};

} // namespace circlet::passes
