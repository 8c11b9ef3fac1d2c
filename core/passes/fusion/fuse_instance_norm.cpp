//   (x - mean) × rsqrt(variance + ε)                             centred first
//   x × s + (beta - mean × s), s = rsqrt(variance + ε) × gamma   as a scale and a shift
//   ⇒   INSTANCE_NORM(x, gamma, beta)
//
// A gamma and beta after the first form are taken in by fuse-scale-and-shift.

#include "core/passes/pass_list.h"

namespace circlet::passes {
namespace {

struct InstanceNorm {
    TensorId x;
    Normalizing normalizing;
    TensorId beta;
};

bool isSpatialMeanOf(const Rewriter& rewriter, TensorId mean, TensorId x) {
    const OpId source = rewriter.producer(mean);
    return isMeanOver(rewriter, source, {1, 2}) && rewriter.input(source) == x;
}

/// The x of an operator that takes x and its mean.
TensorId centredInput(const Rewriter& rewriter, OpId id, Opcode opcode) {
    const bool fits = rewriter.opcode(id) == opcode && !rewriter.hasActivation(id) &&
                      isSpatialMeanOf(rewriter, rewriter.input(id, 1), rewriter.input(id));
    return fits ? rewriter.input(id) : TensorId();
}

/// The tensor whose variance over height and width this MEAN is.
TensorId varianceInput(const Rewriter& rewriter, OpId mean) {
    if (!isMeanOver(rewriter, mean, {1, 2})) {
        return {};
    }
    const OpId squares = rewriter.privateProducer(rewriter.input(mean));
    const auto product = productAt(rewriter, squares);
    if (!product) {
        return centredInput(rewriter, squares, Opcode::SQUARED_DIFFERENCE);
    }
    const bool isSquare = product->scale == 1 && product->divisors.empty() && product->factors.size() == 2 &&
                          product->factors[0] == product->factors[1];
    return isSquare ? centredInput(rewriter, rewriter.producer(product->factors[0]), Opcode::SUB)
                    : TensorId();
}

std::optional<InstanceNorm> centredFormAt(const Rewriter& rewriter, OpId id) {
    const auto normalizing = normalizingAt(rewriter, id);
    const TensorId x =
        normalizing ? centredInput(rewriter, rewriter.producer(normalizing->x), Opcode::SUB) : TensorId();
    return normalizing && x.valid() ? std::optional(InstanceNorm{x, *normalizing}) : std::nullopt;
}

/// The two inputs of a MUL that only one operator reads, in both orders.
std::vector<std::pair<TensorId, TensorId>> factorPairs(const Rewriter& rewriter, TensorId id) {
    const OpId source = rewriter.privateProducer(id);
    if (rewriter.opcode(source) != Opcode::MUL || rewriter.hasActivation(source)) {
        return {};
    }
    return {{rewriter.input(source), rewriter.input(source, 1)},
            {rewriter.input(source, 1), rewriter.input(source)}};
}

std::optional<InstanceNorm> foldedFormOf(const Rewriter& rewriter, TensorId scaled, TensorId offset) {
    const OpId difference = rewriter.privateProducer(offset);
    if (rewriter.opcode(difference) != Opcode::SUB || rewriter.hasActivation(difference)) {
        return std::nullopt;
    }
    for (const auto& [x, factor] : factorPairs(rewriter, scaled)) {
        for (const auto& [mean, sameFactor] : factorPairs(rewriter, rewriter.input(difference, 1))) {
            const auto normalizing = factor == sameFactor && isSpatialMeanOf(rewriter, mean, x)
                                         ? normalizingAt(rewriter, rewriter.producer(factor))
                                         : std::nullopt;
            if (normalizing && normalizing->x.isNone()) {
                return InstanceNorm{x, *normalizing, rewriter.input(difference)};
            }
        }
    }
    return std::nullopt;
}

std::optional<InstanceNorm> instanceNormAt(const Rewriter& rewriter, OpId id) {
    if (rewriter.opcode(id) != Opcode::ADD) {
        return centredFormAt(rewriter, id);
    }
    const auto found = foldedFormOf(rewriter, rewriter.input(id), rewriter.input(id, 1));
    return found ? found : foldedFormOf(rewriter, rewriter.input(id, 1), rewriter.input(id));
}

void fuseInstanceNormAt(Rewriter& rewriter, OpId id) {
    const auto found = instanceNormAt(rewriter, id);
    if (!found || varianceInput(rewriter, found->normalizing.variance) != found->x ||
        !rewriter.allows(id, Opcode::INSTANCE_NORM, found->x)) {
        return;
    }
    const Shape dims = rewriter.dims(found->x);
    if (dims.size() != 4 || dims[3] <= 0 || dims != rewriter.dims(rewriter.output(id))) {
        return;
    }
    const auto valuesOr = [&](TensorId constant, float neutral) {
        return constant.valid() ? channelValues(rewriter, constant, dims)
                                : std::vector(static_cast<std::size_t>(dims[3]), neutral);
    };
    const auto gamma = valuesOr(found->normalizing.gain, 1);
    const auto beta = valuesOr(found->beta, 0);
    if (gamma && beta) {
        rewriter.note(id, "ends an instance normalisation");
        Builder& builder = rewriter.builderAt(id);
        rewriter.replace(id, Opcode::INSTANCE_NORM,
                         {found->x, builder.constant(Array::of({dims[3]}, *gamma), "gamma"),
                          builder.constant(Array::of({dims[3]}, *beta), "beta")},
                         {{"epsilon", found->normalizing.epsilon},
                          {"fused_activation_function", fusedActivation(rewriter.model(), id)}});
    }
}

} // namespace

constinit const Pass fuseInstanceNorm{
    .name = "fuse-instance-norm",
    .help = "Turns normalisation over the height and width of an NHWC image into INSTANCE_NORM",
    .group = PassGroup::Fusion,
    .pattern = fuseInstanceNormAt};

} // namespace circlet::passes
