// The registry is complete, and docs/operators.md is what it says.

#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/targets/record.h"
#include "tests/support/checks.h"
#include "tests/support/corpus.h"
#include "tests/support/generated_docs.h"

#include <fmt/format.h>

#include <set>

using namespace circlet;

namespace {

constexpr const char* introduction =
    "# Operators\n\n"
    "Every operator that Circlet knows, with what it asks of its inputs and options. These are the rules of "
    "the\n"
    "operator itself; [verification](verification.md) adds those of each target. Inputs marked *same type* "
    "have one\n"
    "type between them. An *optional* one may be -1, or be left off the end of the list. Without an options "
    "table, an\n"
    "operator has the schema's defaults.\n\n"
    "This page is generated from the definitions in `core/ops/families`. To add an operator, define it in "
    "its\n"
    "family's file, add a case to `tests/ops/rules_test.cpp`, give it a kernel in `core/run`, and run\n"
    "`CIRCLET_UPDATE_DOCS=1 build/bin/ops_registry_test`.\n";

std::string demandsOf(const Operand& input) {
    std::vector<std::string> parts{input.types.text()};
    if (input.minRank == input.maxRank) {
        parts.push_back(fmt::format("rank {}", input.minRank));
    } else if (input.maxRank != anyRank) {
        parts.push_back(fmt::format("rank {} to {}", input.minRank, input.maxRank));
    } else if (input.minRank > 0) {
        parts.push_back(fmt::format("rank {} or more", input.minRank));
    }
    for (const auto& [holds, word] : {std::pair{input.sharesType, "same type"},
                                      {input.optional, "optional"},
                                      {input.variadic, "repeats"},
                                      {input.mustBeConstant, "constant"}}) {
        if (holds) {
            parts.emplace_back(word);
        }
    }
    return joined(parts, "; ");
}

std::string optionsOf(const OperatorDefinition& definition) {
    std::vector<std::string> fields;
    for (const schema::Field& field : definition.optionsTable->fields) {
        const OptionRange* range = definition.rangeOf(field.name);
        std::string text = "`" + field.name + "`";
        if (range != nullptr && range->minimum > INT32_MIN) {
            text += range->maximum < INT32_MAX ? fmt::format(" ({} to {})", range->minimum, range->maximum)
                                               : fmt::format(" (from {})", range->minimum);
        }
        if (!field.deprecated) {
            fields.push_back(text);
        }
    }
    return definition.optionsTable->name + (fields.empty() ? "" : ": " + joined(fields, ", "));
}

std::string quantizationOf(const OperatorDefinition& definition) {
    const QuantizationRule& rule = definition.quantization;
    std::vector<std::string> parts;
    if (rule.output == QuantizationRule::Output::Shared) {
        parts.emplace_back("data and results share one scale");
    } else if (rule.output == QuantizationRule::Output::Fixed) {
        parts.push_back(fmt::format("the output spans {} to {}", rule.lowest, rule.highest));
    }
    if (rule.weightAxis) {
        parts.push_back(fmt::format("the scales of its weights run along dimension {}", *rule.weightAxis));
    }
    if (rule.staysFloat != TypeSet()) {
        parts.push_back("converters leave it in float" +
                        (rule.staysFloat == TypeSet::any() ? "" : " for " + rule.staysFloat.text()));
    }
    return joined(parts, "; ");
}

std::string sectionOf(const OperatorDefinition& definition) {
    std::string text = fmt::format("\n### {}\n\n{}\n\n", definition.name, definition.help);
    for (const Operand& input : definition.inputs) {
        text += fmt::format("- `{}`: {}\n", input.name, demandsOf(input));
    }
    if (definition.outputs.size() > 1) {
        text += fmt::format("- Outputs: `{}`\n", fmt::join(definition.outputs, "`, `"));
    }
    if (definition.optionsTable != nullptr) {
        text += "- " + optionsOf(definition) + "\n";
    }
    if (const std::string rule = quantizationOf(definition); !rule.empty()) {
        text += "- Quantised: " + rule + "\n";
    }
    std::vector<std::string> targets;
    for (const Target target : allTargets()) {
        if (target != Target::None && recordOf(target).has(definition.opcode)) {
            targets.push_back(nameOf(target));
        }
    }
    // Which custom operators a target has is a matter of its limits.
    text += "- Targets: " + (definition.opcode == Opcode::CUSTOM ? "`verify --target` says whether one has it"
                                                                 : joined(targets, ", "));
    return text + (definition.isChecked() ? "\n" : "\n- Reported as unchecked\n");
}

std::string referencePage() {
    std::string page = introduction;
    std::vector<std::string> stablehlo;
    std::optional<Family> family;
    for (const OperatorDefinition& definition : definitions()) {
        if (std::exchange(family, definition.family) != definition.family) {
            page += "\n## " + nameOf(definition.family) + "\n";
        }
        if (definition.name.starts_with("STABLEHLO_") && !definition.isChecked()) {
            stablehlo.push_back(definition.name);
        } else {
            page += sectionOf(definition);
        }
    }
    return page + "\n### StableHLO\n\nOnly TFLite has these, and they are reported as unchecked: " +
           joined(stablehlo, ", ") + ".\n";
}

} // namespace

class RegistryTest : public QObject {
    Q_OBJECT

private slots:
    void everyBuiltinIsDefined() {
        const std::set<std::string> unchecked{"CUSTOM", "DELEGATE", "RUN_MODEL"};
        for (const schema::Member& member : schema::enumeration("BuiltinOperator").members) {
            const auto opcode = static_cast<Opcode>(member.value);
            const OperatorDefinition* definition = findDefinition(opcode);
            QCOMPARE(definition == nullptr, opcode == Opcode::PLACEHOLDER_FOR_GREATER_OP_CODES);
            if (definition != nullptr) {
                QCOMPARE(definition->name, member.name);
                QVERIFY2(definition->help.ends_with('.'), member.name.c_str());
                QCOMPARE(definition->isChecked(),
                         opcode == Opcode::STABLEHLO_COMPOSITE ||
                             (!unchecked.contains(member.name) && !member.name.starts_with("STABLEHLO_")));
            }
        }
        QVERIFY(findDefinition(noOpcode) == nullptr);
    }

    void everyOptionsTableHasAnOperator() {
        for (const schema::Table& table : schema::tables()) {
            QVERIFY2(table.optionsUnion == 0 ||
                         std::ranges::count(definitions(), &table, &OperatorDefinition::optionsTable) > 0,
                     table.name.c_str());
        }
    }

    void targetsAreThoseRecorded() {
        REQUIRE_CORPUS();
        const std::map<std::string, Target> columns{{"luci_importer", Target::Luci},
                                                    {"luci_interpreter", Target::LuciInterpreter},
                                                    {"onert_loader", Target::Onert},
                                                    {"onert_micro", Target::OnertMicro},
                                                    {"tflite_builtin", Target::Tflite}};
        for (const test::Row& row : test::readIndex(test::corpusPath("../format/targets.tsv"))) {
            for (const auto& [column, target] : columns) {
                // The column for onert is about its loader, and that for TFLite about its schema.
                const Opcode opcode = definitionNamed(row.at("operator"))->opcode;
                const bool has = recordOf(target).has(opcode) || recordOf(target).withheld.contains(opcode);
                QVERIFY2(has == (row.at(column) == "yes") || (!has && target == Target::Tflite),
                         row.at("operator").c_str());
            }
        }
    }

    void theReferenceIsCurrent() { QVERIFY(test::isCurrentPage("operators.md", referencePage())); }
};

QTEST_GUILESS_MAIN(RegistryTest)
#include "registry_test.moc"
