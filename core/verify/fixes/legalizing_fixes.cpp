// Fixes that rewrite an operator into what the target takes.
#include "core/edit/legalize.h"
#include "core/targets/record.h"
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
    const auto isQuantized = [](const Tensor* tensor) { return tensor != nullptr && tensor->isQuantized(); };
    if ((isQuantized(proposal.input(0)) || isQuantized(proposal.tensor)) && proposal.place.field.empty() &&
        proposal.definition->family != Family::Quantization &&
        recordOf(proposal.target).has(Opcode::DEQUANTIZE)) {
        proposal.offer("Run it in float, between DEQUANTIZE and QUANTIZE", "float " + proposal.opName());
    }
}

} // namespace

std::vector<FixRule> legalizingFixRules() {
    using enum FixRule::Needs;
    constexpr bool readsInputs = true;
    return {{"decompose", proposeDecomposition, Operator, readsInputs},
            {"lower-rank", proposeOtherRank, Operator, readsInputs},
            {"widen-weights", proposeWiderWeights, Operator, readsInputs},
            {"run-in-float", runInFloat, Operator, readsInputs}};
}

} // namespace circlet::verifier
