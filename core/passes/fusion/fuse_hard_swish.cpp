//   x × relu6(x + 3) / 6   ⇒   HARD_SWISH(x)

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

/// The factor that makes `gate` the hard sigmoid of x; nothing if it is no multiple of that.
std::optional<double> hardSigmoidFactor(const Rewriter& rewriter, TensorId gate, TensorId x) {
    const OpId source = rewriter.privateProducer(gate);
    if (!source.valid()) {
        return std::nullopt;
    }
    if (rewriter.opcode(source) == Opcode::RELU_0_TO_1) {
        return isCubic(rewriter, rewriter.input(source), x, {0.5, 1.0 / 6}) ? std::optional(1.0)
                                                                            : std::nullopt;
    }
    const bool shifted = rewriter.opcode(source) == Opcode::RELU6
                             ? isCubic(rewriter, rewriter.input(source), x, {3, 1})
                             : fusedActivation(rewriter.model(), source) == Activation::RELU6 &&
                                   computesCubic(rewriter, source, x, {3, 1});
    return shifted ? std::optional(1.0 / 6) : std::nullopt;
}

void fuseHardSwishAt(Rewriter& rewriter, OpId id) {
    const auto product = productAt(rewriter, id);
    if (!product || product->factors.size() != 2 || !product->divisors.empty()) {
        return;
    }
    for (const std::size_t side : {0, 1}) {
        const TensorId x = product->factors[side];
        const auto factor = hardSigmoidFactor(rewriter, product->factors[1 - side], x);
        if (factor && isNear(product->scale, *factor) &&
            rewriter.dims(x) == rewriter.dims(rewriter.output(id)) &&
            rewriter.allows(id, Opcode::HARD_SWISH, x)) {
            rewriter.note(id, "ends a hard swish");
            rewriter.replace(id, Opcode::HARD_SWISH, {x});
            return;
        }
    }
}

} // namespace

constinit const Pass fuseHardSwish{.name = "fuse-hard-swish",
                                   .help = "Turns x × relu6(x + 3) / 6 into HARD_SWISH",
                                   .group = PassGroup::Fusion,
                                   .pattern = fuseHardSwishAt};

} // namespace circlet::passes
