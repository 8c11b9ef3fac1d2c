// Fixes that rewrite an operator into what the target takes.
#include "core/edit/legalize.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

void proposeDecomposition(Proposal& proposal) {
    if (canDecompose(proposal.model, proposal.place.op)) {
        proposal.addSafe("Write it out in simpler operators", "decompose " + proposal.opName());
    }
}

void proposeOtherRank(Proposal& proposal) {
    if (canLowerRank(proposal.model, proposal.place.op)) {
        proposal.addSafe("Run it at another rank, between RESHAPEs", "lower-rank " + proposal.opName());
    }
}

void proposeWiderWeights(Proposal& proposal) {
    if (canWidenWeights(proposal.model, proposal.place.op)) {
        proposal.addSafe("Store the weights as FLOAT32", "widen-weights " + proposal.opName());
    }
}

void runInFloat(Proposal& proposal) {
    const Tensor* input = proposal.input(0);
    if (input != nullptr && input->isQuantized() && proposal.place.field.empty()) {
        proposal.offer("Run it in float, between DEQUANTIZE and QUANTIZE", "float " + proposal.opName());
    }
}

void takeDemandedScale(Proposal& proposal) {
    const std::optional<Quantization>& wanted = proposal.diagnostic.remedy.quantization;
    if (wanted && wanted->scale.size() == 1 && wanted->zeroPoint.size() == 1) {
        proposal.offer(
            fmt::format("Give it the scale {} and the zero point {}", wanted->scale[0], wanted->zeroPoint[0]),
            fmt::format("set {}.quantization {{scale: [{}], zero_point: [{}]}} keep-values",
                        proposal.tensorName(), wanted->scale[0], wanted->zeroPoint[0]));
    }
}

} // namespace

std::vector<FixRule> legalizingFixRules() {
    using enum FixRule::Needs;
    constexpr bool readsInputs = true;
    return {{"decompose", proposeDecomposition, Operator, readsInputs},
            {"lower-rank", proposeOtherRank, Operator, readsInputs},
            {"widen-weights", proposeWiderWeights, Operator, readsInputs},
            {"take-scale", takeDemandedScale, Tensor, readsInputs},
            {"run-in-float", runInFloat, Operator, readsInputs}};
}

} // namespace circlet::verifier
