// Fixes that give a target's kernel the type, the scale or the version that it asks for.
#include "core/base/text.h"
#include "core/edit/legalize.h"
#include "core/edit/quantized/encoding.h"
#include "core/targets/record.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

using enum TensorType;

void computeInOtherType(Proposal& proposal) {
    const std::optional<TensorType> old = plainTypeOf(proposal.model, proposal.place.op);
    if (!old || proposal.tensor == nullptr || proposal.tensor->type != old ||
        (proposal.operand() != nullptr && proposal.operand()->isIndex() && !proposal.operand()->sharesType)) {
        return;
    }
    // ONE's importer and combinations of types name no remedy.
    const bool narrows = old == INT64 && proposal.diagnostic.expected.find("INT32") != std::string::npos;
    const std::optional<TensorType> type = narrows ? INT32 : proposal.diagnostic.remedy.type;
    if (!type || type == old || !recordOf(proposal.target).has(Opcode::CAST)) {
        return;
    }
    const bool widens = elementSize(*type) > elementSize(*old);
    const std::string_view risk = widens ? "" : isFloat(*old) ? ", with fewer digits" : ", if its values fit";
    proposal.add(widens && proposal.definition->has(Trait::MovesData),
                 fmt::format("Compute it in {}, between CASTs{}", nameOf(*type), risk),
                 {fmt::format("compute-in {} {}", proposal.opName(), nameOf(*type))});
}

/// Of a tensor that is quantised already, and whose place is an operator's input or output.
std::optional<Grid> wantedGrid(const Proposal& proposal) {
    const std::optional<Quantization>& wanted = proposal.diagnostic.remedy.quantization;
    return wanted && wanted->scale.size() == 1 && proposal.tensor != nullptr
               ? std::optional(Grid::of(*wanted))
               : std::nullopt;
}

std::string placeName(const Proposal& proposal) {
    return proposal.place.input >= 0 ? proposal.inputName() : proposal.tensorName();
}

void insertQuantize(Proposal& proposal) {
    const std::optional<Grid> grid = wantedGrid(proposal);
    const bool isConstant = proposal.model.isConstant(proposal.place.tensor);
    if (!grid || !proposal.tensor->isQuantized() || !quantized::isActivationType(proposal.tensor->type) ||
        (!isConstant && (!quantized::quantizedEncodingOf(proposal.model, proposal.place.tensor) ||
                         !recordOf(proposal.target).has(Opcode::QUANTIZE)))) {
        return;
    }
    // CONCATENATION is defined to rescale its inputs. Elsewhere, the scale in the file may be the mistake.
    const auto result = quantized::quantizedEncodingOf(proposal.model, proposal.op->output());
    proposal.add(proposal.is(Opcode::CONCATENATION) && proposal.place.input >= 0 && result &&
                     result->grid == grid,
                 isConstant                  ? "Quantise the constant again, as the kernel needs it"
                 : proposal.place.input >= 0 ? "Insert a QUANTIZE before it"
                                             : "Insert a QUANTIZE after it",
                 {fmt::format("requantize {} {} {}", placeName(proposal), formatNumber(grid->scale),
                              grid->zeroPoint)});
}

void setScale(Proposal& proposal) {
    const std::optional<Grid> grid = wantedGrid(proposal);
    if (!grid || (proposal.model.isConstant(proposal.place.tensor) && proposal.tensor->isQuantized())) {
        return;
    }
    const std::string scale = formatNumber(grid->scale);
    proposal.offer(fmt::format("Give the tensor the scale {} and the zero point {}", scale, grid->zeroPoint),
                   fmt::format("set {}.quantization {{scale: [{}], zero_point: [{}]}}{}",
                               proposal.tensorName(), scale, grid->zeroPoint,
                               proposal.tensor->isQuantized() ? " keep-values" : ""));
}

void centreWeights(Proposal& proposal) {
    const Tensor& weights = *proposal.tensor;
    if (proposal.operand()->role == Role::Weights && !proposal.diagnostic.remedy.quantization &&
        proposal.model.isConstant(proposal.place.tensor) && weights.isQuantized() &&
        TypeSet{INT4, INT8, INT16}.contains(weights.type) &&
        std::ranges::any_of(weights.quantization->zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        proposal.offer("Quantise the weights again, with zero points of 0",
                       "requantize " + proposal.inputName());
    }
}

void resetChannelAxis(Proposal& proposal) {
    if (proposal.place.field == "quantized_dimension" && proposal.diagnostic.remedy.value) {
        proposal.addSafe("Set quantized_dimension to 0",
                         fmt::format("set {}.quantized_dimension 0", proposal.tensorName()));
    }
}

void setVersion(Proposal& proposal) {
    if (const std::optional<FieldValue>& value = proposal.diagnostic.remedy.value) {
        // A higher version may stand for something that we do not know.
        const std::int64_t version = *value->get<std::int64_t>();
        proposal.add(proposal.model.code(proposal.op->code).version < version,
                     fmt::format("Set the version to {}", version),
                     {fmt::format("set {}.version {}", proposal.opName(), version)});
    }
}

void dropUnusedCodes(Proposal& proposal) {
    if (proposal.place.field == "operator_codes") {
        proposal.addSafe("Remove the unused operator codes", "drop-unused-codes");
    }
}

} // namespace

std::vector<FixRule> kernelFixRules() {
    using enum FixRule::Needs;
    constexpr bool readsInputs = true;
    return {{"compute-in", computeInOtherType, Operator, readsInputs},
            {"insert-quantize", insertQuantize, Operator},
            {"take-scale", setScale, Operator},
            {"centre-weights", centreWeights, Input},
            {"reset-channel-axis", resetChannelAxis, Tensor},
            {"set-version", setVersion, Operator},
            {"remove-codes", dropUnusedCodes}};
}

} // namespace circlet::verifier
