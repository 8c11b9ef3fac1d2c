#include "core/ops/rules/common.h"

#include <limits>

namespace circlet::ops {
namespace {

void requireOnePerChannel(RuleCall& call, Slot slot, std::int64_t channels) {
    if (call.count(slot) != 1) {
        call.requireCount(slot, channels, "one for each channel of input, or a single one for all");
    }
}

void instanceNormRule(RuleCall& call) {
    sameShape(call);
    const std::int64_t channels = call.dim(0, call.rank(0) == 3 ? 1 : 3);
    requireOnePerChannel(call, 1, channels);
    requireOnePerChannel(call, 2, channels);
}

void rmsNormRule(RuleCall& call) {
    sameShape(call);
    requireOnePerChannel(call, 1, call.dim(0, -1));
}

Define withEpsilon(Define define, double usual) {
    return define.range("epsilon", 0, std::numeric_limits<float>::max())
        .initially("epsilon", usual)
        .cost(normalizingCost)
        .weightAxis(-1)
        .staysFloat();
}

} // namespace

void defineNormalizations(Registry& registry) {
    registry.begin(Family::Normalization);
    withEpsilon(
        registry
            .add(Opcode::INSTANCE_NORM,
                 "Gives each channel of each batch item a mean of 0 and a variance of 1, then scales by "
                 "gamma and adds beta. Rank 4 is NHWC, but rank 3 is [batch, channels, length].")
            .inputs({data("input", realTypes).rank(3, 4),
                     weights("gamma", realTypes).holds(content::channelGain),
                     weights("beta", realTypes | indexTypes).holds(content::channelShift)})
            .traits({Trait::FusesActivation})
            .rule(instanceNormRule),
        1e-5);
    withEpsilon(
        registry
            .add(Opcode::RMS_NORM,
                 "Divides the last dimension by the root of its mean square plus epsilon, then scales by "
                 "gamma. No mean is subtracted and there is no beta.")
            .inputs({data("input", realTypes).minRank(1),
                     weights("gamma", realTypes).holds(content::channelGain)})
            .rule(rmsNormRule),
        1e-6);
    registry.add(Opcode::L2_NORMALIZATION, "Scales each vector along the last dimension to a length of 1.")
        .input(data("input", realTypes).minRank(1))
        .options("L2NormOptions")
        .rule(sameShape)
        .cost(normalizingCost)
        .staysFloat(int16Type)
        .fixedRange(-1, 1);
    registry
        .add(Opcode::LOCAL_RESPONSE_NORMALIZATION,
             "Divides each value of an NHWC image by (bias + alpha × s) to the power beta, where s "
             "sums the squares of the channels within radius of it. Unlike in ONNX, alpha is not "
             "divided by the size of the window.")
        .input(data("input", realTypes).rank(4))
        .range("radius", 0)
        .initially("radius", 5)
        .initially("bias", 1)
        .initially("alpha", 1)
        .initially("beta", 0.5)
        .rule(sameShape)
        .cost(normalizingCost)
        .staysFloat();
}

} // namespace circlet::ops
