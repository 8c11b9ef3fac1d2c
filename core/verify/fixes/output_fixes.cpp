// Fixes for an operator whose stored outputs are not what it gives.
//
// Either side may be the mistake. An option or a shape operand that explains the outputs is offered first.
// Rewriting an output is safe only on evidence against the stored one, and never because the search found
// nothing: it may have missed the cure, or have run out of attempts.
#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/ops/inference.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

/// Whether the output cannot be as stored, since a reader is wrong with it and right with the inferred one.
bool isRefutedByReader(const Proposal& proposal) {
    const auto isAtReader = [&](const Diagnostic& other) {
        return other.isWrongForEverybody() && other.place.op != proposal.place.op &&
               proposal.model.contains(other.place.op) &&
               std::ranges::count(proposal.model.op(other.place.op).inputs, proposal.place.tensor) > 0;
    };
    return hasTrait(proposal.diagnostic, CodeTrait::MisdeclaresOutput) &&
           std::ranges::any_of(proposal.diagnostic.consequences, isAtReader);
}

/// Whether the remedy stops at this tensor: with it, every reader gives the outputs that it has stored.
bool readersAccept(const Proposal& proposal) {
    const Model& model = proposal.model;
    const Remedy& remedy = proposal.diagnostic.remedy;
    return std::ranges::all_of(model.consumers(proposal.place.tensor), [&](const Use& use) {
        const Operator& reader = model.op(use.op);
        const OperatorDefinition* definition = findDefinition(model, reader);
        if (definition == nullptr || !definition->isChecked()) {
            return false;
        }
        std::vector<TensorFacts> inputs = inputFacts(model, *definition, reader);
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            if (reader.input(slot) == proposal.place.tensor) {
                inputs[slot].type = remedy.type ? remedy.type : inputs[slot].type;
                inputs[slot].shape = remedy.shape ? remedy.shape : inputs[slot].shape;
            }
        }
        const Inference inference = infer(model, *definition, reader, inputs);
        const auto agrees = [&](TensorId id, const TensorFacts& inferred) {
            const TensorFacts stored = storedFacts(model, id);
            return remedy.type
                       ? !inferred.type || inferred.type == stored.type
                       : !inferred.shape || !stored.shape || shapesAgree(*inferred.shape, *stored.shape);
        };
        return inference.firstError() == nullptr &&
               std::ranges::equal(reader.outputs, inference.outputs, agrees);
    });
}

std::span<const SingleChange> rivalsOf(const Proposal& proposal) {
    if (proposal.definition == nullptr || !proposal.diagnostic.isWrongForEverybody() ||
        isRefutedByReader(proposal)) {
        return {};
    }
    return proposal.shared.search.changesFor(proposal.place.op, proposal.place.field);
}

std::string nameOfKnob(const Proposal& proposal, const SingleChange& change) {
    return change.field != nullptr ? change.field->name
                                   : proposal.definition->inputName(std::size_t(change.slot));
}

void offerSingleChanges(Proposal& proposal) {
    const std::span<const SingleChange> changes = rivalsOf(proposal);
    std::vector<std::string> knobs;
    for (const SingleChange& change : changes) {
        const bool isOption = change.field != nullptr;
        const std::string knob = nameOfKnob(proposal, change);
        const std::string value = isOption ? formatField(*change.field, change.value)
                                           : formatList(*change.value.get<FieldValue::Integers>());
        const std::string path = isOption ? knob : fmt::format("inputs[{}].values", change.slot);
        const std::string evidence =
            proposal.diagnostic.code == Code::OUTPUT_SHAPE && proposal.tensor != nullptr
                ? ", which gives the stored shape " + formatShape(proposal.tensor->dims())
                : "";
        const bool isSafe = changes.size() == 1 && knob == proposal.place.field && onlyRepeatsTensors(knob) &&
                            proposal.diagnostic.consequences.empty();
        // The stored shapes are the evidence, so the cure must not sharpen them, here or after a shape
        // operand.
        const bool maySharpen = !change.isExact || proposal.definition->has(Trait::FollowsValues);
        proposal.add(isSafe, fmt::format("Set {} to {}{}", knob, value, evidence),
                     {fmt::format("set {}.{} {}{}", proposal.opName(), path, value,
                                  maySharpen ? " keep-shapes" : "")});
        if (!isSafe && std::ranges::count(knobs, knob) == 0) {
            knobs.push_back(knob);
        }
    }
    if (!knobs.empty()) {
        proposal.notes.push_back(fmt::format(
            "with another {} the operator gives its outputs as they are stored", joined(knobs, " or ")));
    }
    proposal.isExplained = !changes.empty();
}

/// Whether it must be the stored shape that is wrong, rather than an option or an operand.
bool isStoredShapeWrong(const Proposal& proposal) {
    if (proposal.diagnostic.code == Code::SHAPE_UNKNOWN) {
        return true;
    }
    const OperatorDefinition& definition = *proposal.definition;
    // A shape that was never written reads as a scalar's, which these operators may truly give.
    const bool mayGiveScalar = definition.family == Family::Reduction || definition.family == Family::Shape ||
                               definition.family == Family::Indexing;
    if (proposal.tensor->shape.empty() && !proposal.tensor->hasRank) {
        return !mayGiveScalar || isRefutedByReader(proposal);
    }
    return (definition.has(Trait::ElementWise) || isRefutedByReader(proposal)) && readersAccept(proposal);
}

void writeShape(Proposal& proposal) {
    const std::optional<Shape>& shape = proposal.diagnostic.remedy.shape;
    if (proposal.definition == nullptr || !shape ||
        !std::ranges::all_of(*shape, std::in_range<std::int32_t, std::int64_t>)) {
        return;
    }
    // Some targets need static shapes, so making one dynamic is for the person to decide.
    const bool isSafe = isStoredShapeWrong(proposal) && proposal.diagnostic.code != Code::DYNAMIC_LOST &&
                        !proposal.model.isOutput(proposal.place.tensor);
    proposal.add(isSafe && !proposal.isExplained,
                 fmt::format("Write the shape {} and carry it downstream", formatShape(*shape)),
                 {fmt::format("set {}.shape {}", proposal.tensorName(), formatList(*shape))});
}

void writeType(Proposal& proposal) {
    if (const std::optional<TensorType>& type = proposal.diagnostic.remedy.type) {
        // CAST converts to the type of its output, so there either of the two may be what was meant.
        const bool isSafe = !proposal.is(Opcode::CAST) && !proposal.model.isOutput(proposal.place.tensor) &&
                            isRefutedByReader(proposal) && readersAccept(proposal);
        proposal.add(isSafe, fmt::format("Write the type {} and carry it downstream", nameOf(*type)),
                     {fmt::format("set {}.type {}", proposal.tensorName(), nameOf(*type))});
        if (proposal.is(Opcode::CAST) && !proposal.isExplained) {
            proposal.setOption(false, "out_data_type", proposal.tensor->type);
        }
    }
}

void dropExtraOutputs(Proposal& proposal) {
    const auto wanted = std::size_t(parseInteger(proposal.diagnostic.expected).value_or(INT32_MAX));
    std::vector<TensorId> outputs = proposal.op->outputs;
    if (outputs.size() <= wanted) {
        return;
    }
    const auto isRead = [&](TensorId id) { return isReadOrOutput(proposal.model, id); };
    if (std::none_of(outputs.begin() + std::ptrdiff_t(wanted), outputs.end(), isRead)) {
        outputs.resize(wanted);
        proposal.add(!proposal.isExplained, "Drop the extra outputs, which nothing reads",
                     {fmt::format("set {}.outputs {}", proposal.opName(), proposal.listOf(outputs))});
    }
}

} // namespace

bool onlyRepeatsTensors(std::string_view field) {
    constexpr std::array fields{"values_count", "depth_multiplier", "in_data_type", "out_data_type",
                                "output_type",  "out_type",         "idx_out_type", "num",
                                "num_splits"};
    return std::ranges::count(fields, field) > 0;
}

std::vector<FixRule> outputFixRules() {
    using enum FixRule::Needs;
    return {{"single-change", offerSingleChanges, Operator},
            {"write-shape", writeShape, Tensor},
            {"write-type", writeType, Tensor},
            {"drop-extra-outputs", dropExtraOutputs, Operator}};
}

} // namespace circlet::verifier
