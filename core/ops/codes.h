// The table of diagnostic codes, which is resources/diagnostics.txt. The build makes the enumeration `Code`
// of its entries, such as `Code::INPUT_TYPE`, so a rule cannot name a code that the table lacks.
#pragma once

#include "core/ops/code_names.h"
#include "core/ops/diagnostic.h"

namespace circlet {

/// What follows from an error with this code. The table writes them as "spoils-operator".
enum class CodeTrait : std::uint8_t {
    /// Nothing else that is said about the operator can be trusted.
    SpoilsOperator,
    /// It misleads every operator that reads or writes the tensor.
    SpoilsTensor,
    /// It leaves what hung on a link unused, and removing that would lose what the repair needs.
    BreaksLink,
    /// It accounts for one tensor that nothing writes.
    LosesOutput,
    /// The operator's own rule does not run, so the repair may uncover more.
    StopsRules,
    /// An output is not stored as its operator gives it, and the remedy says how it should be.
    MisdeclaresOutput,
    /// Something is not used, which a broken link would explain.
    Leftover,
    /// Only scales and zero points are wrong, at which ONE's importer does not look.
    OnlyQuantization,
};

/// Each text is one paragraph.
struct CodeDefinition {
    std::string code;
    /// "Operators", "Limits of a target"
    std::string topic;
    std::string title;
    std::string meaning;
    std::string example;
    std::string repair;
    std::vector<CodeTrait> traits;
    /// The kinds of fix that are tried, in this order.
    std::vector<std::string_view> fixes;
};

/// By topic, and in the order of `Code`.
const std::vector<CodeDefinition>& codeDefinitions();
/// In any letter case, and also as `error[CODE]`. Null if there is no such code.
const CodeDefinition* findCode(std::string_view code);
/// "input-type", as `Diagnostic::code` holds it.
const std::string& nameOf(Code code);
inline bool operator==(const std::string& name, Code code) {
    return name == nameOf(code);
}
bool hasTrait(const Diagnostic& diagnostic, CodeTrait trait);

/// The content of docs/diagnostics.md.
std::string codesAsMarkdown();

} // namespace circlet
