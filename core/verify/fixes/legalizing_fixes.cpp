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

} // namespace

std::vector<FixRule> legalizingFixRules() {
    using enum FixRule::Needs;
    return {{"target-operator", proposeDecomposition, Operator},
            {"target-shape", proposeOtherRank, Operator},
            {"target-type", proposeWiderWeights, Operator}};
}

} // namespace circlet::verifier
