#include "core/base/text.h"
#include "core/ops/codes.h"
#include "core/ops/rules/stages.h"

#include <fmt/format.h>

namespace circlet::ops {
namespace {

std::string countRange(std::size_t minimum, std::size_t maximum, bool unbounded) {
    if (unbounded) {
        return fmt::format("at least {}", minimum);
    }
    if (minimum == maximum) {
        return std::to_string(minimum);
    }
    return fmt::format("{} {} {}", minimum, minimum + 1 == maximum ? "or" : "to", maximum);
}

bool checkInputCount(RuleCall& call) {
    const OperatorDefinition& definition = call.definition();
    const std::size_t minimum = definition.minInputs();
    const std::size_t maximum = definition.maxInputs();
    if (call.inputCount() >= minimum && call.inputCount() <= maximum) {
        return true;
    }
    const std::string expected = countRange(minimum, maximum, maximum == SIZE_MAX);
    std::string message =
        fmt::format("{} has {}; it takes {}", definition.name,
                    counted(static_cast<std::int64_t>(call.inputCount()), "input"), expected);
    if (maximum > 0 && maximum <= 6) {
        std::vector<std::string> names;
        for (const Operand& operand : definition.inputs) {
            names.push_back(fmt::format("{}{}", operand.optional ? "optional " : "", operand.name));
        }
        message += ": " + joined(names, ", ");
    }
    Diagnostic diagnostic = call.problem(Code::INPUT_COUNT, std::move(message));
    diagnostic.found = std::to_string(call.inputCount());
    diagnostic.expected = expected;
    call.report(std::move(diagnostic));
    return false;
}

bool checkRank(RuleCall& call, Slot slot, const Operand& operand) {
    const auto minimum = static_cast<std::size_t>(operand.minRank);
    const auto maximum = static_cast<std::size_t>(operand.maxRank);
    const bool unbounded = operand.maxRank == anyRank;
    if (!call.ranked(slot) || (call.rank(slot) >= minimum && (unbounded || call.rank(slot) <= maximum))) {
        return true;
    }
    const std::string expected = "rank " + countRange(minimum, maximum, unbounded);
    Diagnostic diagnostic =
        call.inputProblem(Code::INPUT_RANK, slot, "has",
                          fmt::format("rank {} ({})", call.rank(slot), formatShape(call.shape(slot))),
                          "it must have " + expected);
    diagnostic.expected = expected;
    if (minimum == 1 && maximum == 1 && isStatic(call.shape(slot))) {
        if (const auto length = elementCount(call.shape(slot))) {
            diagnostic.remedy.shape = Shape{*length};
        }
    }
    call.report(std::move(diagnostic));
    return false;
}

bool checkPresenceAndRank(RuleCall& call, Slot slot, const Operand& operand) {
    if (!call.has(slot)) {
        const bool allowed = operand.optional && !operand.variadic;
        if (!allowed) {
            call.report(
                call.inputProblem(Code::INPUT_MISSING, slot, "is", "omitted (-1)", "it must be a tensor"));
        }
        return allowed;
    }
    if (operand.mustBeConstant && call.thorough() && call.in(slot).type && !call.in(slot).constant) {
        call.report(
            call.inputProblem(Code::INPUT_CONSTANT, slot, "is", "not a constant", "it must be a constant"));
    }
    return checkRank(call, slot, operand);
}

void reportTypeMismatch(RuleCall& call, Slot slot, Slot leader, TensorType type) {
    call.reportTypeMismatch(slot, type, leader, "the type of " + call.definition().inputName(leader));
}

/// Of the inputs that share a type, the one that the others should follow: the first whose type the
/// definition allows, unless another has the type of the stored output.
std::optional<Slot> leadingInput(const RuleCall& call) {
    const Tensor* output = call.model().findTensor(call.op().output());
    std::optional<Slot> first;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        const Operand& operand = *call.definition().input(slot);
        if (!operand.sharesType || !call.hasType(slot, operand.types)) {
            continue;
        }
        if (output == nullptr || call.in(slot).type == output->type) {
            return slot;
        }
        first = first.value_or(slot);
    }
    return first;
}

void checkIntegerBias(RuleCall& call, Slot slot) {
    const auto input = static_cast<Slot>(call.definition().slotOf(Role::Data));
    if (const std::optional<TensorType>& type = call.in(input).type; type && isFloat(*type)) {
        reportTypeMismatch(call, slot, input, *type);
    }
}

void checkTypes(RuleCall& call) {
    const std::optional<Slot> leader = leadingInput(call);
    const std::optional<TensorType> shared = leader ? call.in(*leader).type : std::nullopt;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        const Operand& operand = *call.definition().input(slot);
        const auto& type = call.in(slot).type;
        if (!type) {
            continue;
        }
        if (operand.sharesType && leader && shared && type != shared) {
            reportTypeMismatch(call, slot, *leader, *shared);
        } else if (!operand.types.contains(*type)) {
            call.report(call.typeProblem(slot, operand.types));
        } else if (operand.role == Role::Bias && isInteger(*type)) {
            checkIntegerBias(call, slot);
        }
    }
    for (TensorFacts& output : call.outputs()) {
        output.type = shared;
    }
}

bool checkTable(RuleCall& call) {
    const schema::Table* found = call.op().options.table();
    const schema::Table* expected = call.definition().optionsTable;
    if (found == nullptr || found == expected) {
        return true;
    }
    const std::string wanted = expected != nullptr ? expected->name : "no options";
    Diagnostic diagnostic =
        call.problem(Code::OPTIONS_TABLE,
                     fmt::format("{} has {}; it takes {}", call.definition().name, found->name, wanted));
    diagnostic.found = found->name;
    diagnostic.expected = wanted;
    if (expected == nullptr) {
        call.warn(std::move(diagnostic)); // No reader looks at it.
        return true;
    }
    call.report(std::move(diagnostic));
    return false;
}

std::string memberNames(const schema::Enum& enumeration) {
    constexpr std::size_t fewEnough = 8;
    if (enumeration.members.size() > fewEnough) {
        return "a member of " + enumeration.name;
    }
    std::vector<std::string> names;
    names.reserve(enumeration.members.size());
    for (const schema::Member& member : enumeration.members) {
        names.push_back(member.name);
    }
    return "one of " + joined(names, ", ");
}

void checkEnumerations(RuleCall& call, std::vector<Diagnostic>& problems) {
    for (const schema::Field& field : call.definition().optionsTable->fields) {
        const auto* number = call.options().value(field).get<std::int64_t>();
        if (field.kind == schema::Kind::Enum && number != nullptr &&
            field.enumeration->find(*number) == nullptr) {
            problems.push_back(
                call.optionProblem(field.name, "it must be " + memberNames(*field.enumeration)));
        }
    }
}

void checkRanges(RuleCall& call, std::vector<Diagnostic>& problems) {
    for (const OptionRange& range : call.definition().optionRanges) {
        const FieldValue& value = call.options().value(range.field);
        const auto* real = value.get<float>();
        const double number = real != nullptr ? *real : static_cast<double>(*value.get<std::int64_t>());
        if (number >= range.minimum && number <= range.maximum) {
            continue;
        }
        const bool openEnded = range.maximum >= INT32_MAX && number <= range.maximum;
        problems.push_back(call.optionProblem(
            range.field, openEnded ? fmt::format("it must be at least {}", range.minimum)
                                   : fmt::format("it must be from {} to {}", range.minimum, range.maximum)));
        problems.back().remedy.value = call.definition().initialOptions.value(range.field);
    }
}

bool checkOptions(RuleCall& call) {
    if (call.definition().optionsTable == nullptr) {
        return true;
    }
    std::vector<Diagnostic> problems;
    checkEnumerations(call, problems);
    checkRanges(call, problems);
    for (Diagnostic& diagnostic : problems) {
        call.report(std::move(diagnostic));
    }
    return problems.empty();
}

} // namespace

bool checkSignature(RuleCall& call) {
    const bool optionsFit = checkTable(call) && checkOptions(call);
    if (!checkInputCount(call)) {
        return false;
    }
    bool inputsFit = true;
    for (Slot slot = 0; slot < call.inputCount(); ++slot) {
        inputsFit = checkPresenceAndRank(call, slot, *call.definition().input(slot)) && inputsFit;
    }
    checkTypes(call);
    return optionsFit && inputsFit;
}

} // namespace circlet::ops
