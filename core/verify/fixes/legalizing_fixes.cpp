// Fixes that rewrite an operator into what the target takes.
#include "core/edit/legalize.h"
#include "core/edit/legalize/erf_gelu.h"
#include "core/model/constants.h"
#include "core/targets/record.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

void proposeDecomposition(Proposal& proposal) {
    if (proposal.hasSafeFix() || !canDecompose(proposal.model, proposal.place.op)) {
        return;
    }
    // Each step of a quantised formula rounds.
    const bool isExact = proposal.is(Opcode::STABLEHLO_COMPOSITE) || !proposal.input(0)->isQuantized();
    proposal.add(isExact, "Write it out in simpler operators", {"decompose " + proposal.opName()});
}

void proposeGelu(Proposal& proposal) {
    if (isErfOfGelu(proposal.model, proposal.place.op)) {
        proposal.addSafe("Turn the formula around it into GELU", "to-gelu " + proposal.opName());
    }
}

void widenHybridWeights(Proposal& proposal) {
    const int data = proposal.definition->slotOf(Role::Data);
    const Tensor* input = data >= 0 ? proposal.input(std::size_t(data)) : nullptr;
    const auto isQuantizedConstant = [&](TensorId id) {
        return proposal.model.isConstant(id) && proposal.model.tensor(id).isQuantized();
    };
    // A hybrid kernel rounds its input to 8 bits, and the float kernel does not.
    if (input != nullptr && input->type == TensorType::FLOAT32 &&
        proposal.definition->slotOf(Role::Weights) >= 0 &&
        std::ranges::any_of(proposal.op->inputs, isQuantizedConstant)) {
        proposal.offer("Store the quantised weights as FLOAT32", "float " + proposal.opName());
    }
}

void proposeWrappedIndices(Proposal& proposal) {
    const auto indices = constantIntegers(proposal.model, proposal.op->input(1));
    if ((proposal.is(Opcode::GATHER) || proposal.is(Opcode::GATHER_ND)) && indices &&
        std::ranges::any_of(*indices, [](std::int64_t index) { return index < 0; })) {
        proposal.offer("Count the negative indices from the end", "wrap-indices " + proposal.opName());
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
            {"to-gelu", proposeGelu, Operator},
            {"widen-hybrid", widenHybridWeights, Operator, readsInputs},
            {"wrap-indices", proposeWrappedIndices, Operator},
            {"lower-rank", proposeOtherRank, Operator, readsInputs},
            {"widen-weights", proposeWiderWeights, Operator, readsInputs},
            {"run-in-float", runInFloat, Operator, readsInputs}};
}

} // namespace circlet::verifier
