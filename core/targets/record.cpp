#include "core/targets/record.h"

#include "core/importer/table.h"

namespace circlet {

using namespace verifier;

namespace {

void judge(const TargetRecord& target, targets::Candidate candidate) {
    const auto limits = target.operators.find(candidate.definition.opcode);
    if (limits == target.operators.end()) {
        candidate.problems.error(Code::TARGET_OPERATOR, placeOf(candidate.model, candidate.id),
                                 "{} does not have the operator {}", target.label,
                                 typeLabelOf(candidate.model, candidate.id));
        return;
    }
    for (const targets::Limit& limit : limits->second) {
        limit.check(candidate);
    }
}

} // namespace

void TargetRecord::takes(std::initializer_list<Opcode> opcodes, targets::Limits limits) {
    for (const Opcode opcode : opcodes) {
        std::ranges::copy(limits, std::back_inserter(operators[opcode]));
    }
}

void TargetRecord::takesAllOf(Format format) {
    for (const schema::Member& member : schema::enumeration("BuiltinOperator").members) {
        if (existsIn(format, static_cast<Opcode>(member.value))) {
            takes({static_cast<Opcode>(member.value)});
        }
    }
}

void TargetRecord::lacks(std::initializer_list<Opcode> opcodes) {
    for (const Opcode opcode : opcodes) {
        operators.erase(opcode);
    }
}

void TargetRecord::check(const Model& model, std::vector<Diagnostic>& into) const {
    Problems problems(into, handle);
    for (const auto& limit : modelLimits) {
        limit(model, problems);
    }
}

void TargetRecord::check(const Model& model, TensorId id, std::vector<Diagnostic>& into) const {
    Problems problems(into, handle);
    if (const TensorType type = model.tensor(id).type;
        !types.contains(type) && existsIn(model.format(), type)) {
        problems.error(Code::TARGET_TYPE, placeOf(model, id, "type"), "{} is {}, a type that {} lacks",
                       labelOf(model, id), nameOf(type), label);
    }
    for (const auto& limit : tensorLimits) {
        limit(model, id, problems);
    }
}

void TargetRecord::check(const Model& model, OpId id, std::vector<Diagnostic>& into) const {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    if (definition != nullptr && (!usesImporter || importer::ruleFor(definition->opcode) != nullptr)) {
        judge(*this, {label, model, id, op, *definition, effectiveOptions(*definition, op), false,
                      Problems(into, handle)});
    }
}

std::vector<Diagnostic> TargetRecord::objections(const Model& model, OpId id,
                                                 const OperatorDefinition& definition,
                                                 const Operator& proposed) const {
    std::vector<Diagnostic> found;
    judge(*this, {label, model, id, proposed, definition, effectiveOptions(definition, proposed), true,
                  Problems(found, handle)});
    return found;
}

} // namespace circlet
