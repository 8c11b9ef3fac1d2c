//   x (1 + erf(x / √2)) / 2   and   x (1 + tanh(√(2/π) (x + 0.044715 x³))) / 2   ⇒   GELU(x)

#include "core/edit/legalize/erf_gelu.h"
#include "core/passes/pass_list.h"

#include <algorithm>

namespace circlet::passes {
namespace {

/// A converter may fold the half into the next weights.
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
    if (rewriter.opcode(id) == Opcode::CUSTOM && isHalfFolded(rewriter, id)) {
        rewriter.note(id, "is part of a GELU whose half lies elsewhere");
        erfToGelu(rewriter.editor(), id);
        return;
    }
    const auto found = geluAt(rewriter, id);
    if (found && isNear(found->scale, 0.5) && rewriter.allows(id, Opcode::GELU, found->x)) {
        rewriter.note(id, "ends a GELU");
        rewriter.replace(id, Opcode::GELU, {found->x},
                         {{"approximate", rewriter.opcode(found->curve) == Opcode::TANH}});
        if (rewriter.inScope(found->curve)) {
            rewriter.remove(found->curve, id); // A custom operator does not go by itself.
        }
    }
}

} // namespace

constinit const Pass fuseGelu{.name = "fuse-gelu",
                              .help = "Turns the erf and tanh formulas of GELU into the operator",
                              .group = PassGroup::Fusion,
                              .pattern = fuseGeluAt};

} // namespace circlet::passes
