#include "core/targets/record.h"

#include "core/importer/table.h"

namespace circlet {

using namespace verifier;

namespace {

/// What to do about an error whose limit has no advice of its own.
std::string_view adviceFor(const Diagnostic& problem) {
    static const std::pair<Code, std::string_view> advice[] = {
        {Code::TARGET_OPERATOR, "in the source, express it with operators that the target has"},
        {Code::TARGET_TYPE,
         "in the source, cast it to such a type, or leave the operator out of the quantisation"},
        {Code::TARGET_INDEX_TYPE, "in the source, cast it to INT32"},
        {Code::TARGET_SHAPE,
         "in the source, reshape it to such a shape before the operator, and back after it"},
        {Code::TARGET_CONSTANT,
         "export the model with fixed sizes and weights, so that the converter can store the values"},
        {Code::TARGET_INPUTS, "in the source, give the layer such an operand; a bias may be all zeros"},
        {Code::TARGET_OPTION,
         "in the source, choose such a value, or get the effect from an operator of its own"},
        {Code::TARGET_QUANTIZATION,
         "quantise the model again within this limit, or run the operator in float"}};
    for (const auto& [code, text] : advice) {
        if (problem.code == code) {
            return text;
        }
    }
    return {};
}

void judge(const TargetRecord& target, targets::Candidate candidate) {
    const Opcode opcode = candidate.definition.opcode;
    if (!target.has(opcode)) {
        Diagnostic& problem = candidate.problems.error(
            Code::TARGET_OPERATOR, placeOf(candidate.model, candidate.id), "{} does not have the operator {}",
            target.label, typeLabelOf(candidate.model, candidate.id));
        if (const auto advice = target.withheld.find(opcode); advice != target.withheld.end()) {
            problem.notes = {advice->second};
        }
    }
    // The limits of a withheld operator are the loader's, and hold too.
    if (const auto limits = target.operators.find(opcode); limits != target.operators.end()) {
        for (const targets::Limit& limit : limits->second) {
            limit.check(candidate);
        }
    }
}

} // namespace

void TargetRecord::takes(std::initializer_list<Opcode> opcodes, targets::Limits limits) {
    for (const Opcode opcode : opcodes) {
        std::ranges::copy(limits, std::back_inserter(operators[opcode]));
    }
}

void TargetRecord::limitEach(targets::Limits limits) {
    for (auto& row : operators) {
        std::ranges::copy(limits, std::back_inserter(row.second));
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

void TargetRecord::checkTensorList(const Model& model, std::vector<Diagnostic>& into) const {
    Problems problems(into, handle);
    for (const auto& limit : tensorListLimits) {
        limit(model, problems);
    }
}

void TargetRecord::check(const Model& model, TensorId id, std::vector<Diagnostic>& into) const {
    Problems problems(into, handle);
    if (const TensorType type = model.tensor(id).type;
        !types.contains(type) && existsIn(model.format(), type)) {
        problems
            .error(Code::TARGET_TYPE, placeOf(model, id, "type"), "{} is {}, a type that {} lacks",
                   labelOf(model, id), nameOf(type), label)
            .notes = {"in the source, use one of its types: " + types.text()};
    }
    for (const auto& limit : tensorLimits) {
        limit(model, id, problems);
    }
}

void TargetRecord::check(const Model& model, OpId id, std::vector<Diagnostic>& into) const {
    const Operator& op = model.op(id);
    const OperatorDefinition* definition = findDefinition(model, op);
    const std::size_t first = into.size();
    if (definition != nullptr && (!usesImporter || importer::ruleFor(definition->opcode) != nullptr)) {
        judge(*this, {label, model, id, op, *definition, effectiveOptions(*definition, op), false,
                      Problems(into, handle)});
    }
    for (Diagnostic& problem : std::span(into).subspan(first)) {
        if (problem.severity == Severity::Error && problem.notes.empty() && !adviceFor(problem).empty()) {
            problem.notes.emplace_back(adviceFor(problem));
        }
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
