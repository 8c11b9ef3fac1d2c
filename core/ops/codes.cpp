#include "core/ops/codes.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace circlet {
namespace embedded {
std::string_view diagnosticsText();
}

namespace {

CodeTrait traitNamed(std::string_view name) {
    constexpr std::array<std::string_view, 8> names{
        "spoils-operator", "spoils-tensor",      "breaks-link", "loses-output",
        "stops-rules",     "misdeclares-output", "leftover",    "only-quantization"};
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
        fail("resources/diagnostics.txt names the unknown trait {}", name);
    }
    return static_cast<CodeTrait>(found - names.begin());
}

/// `# TOPIC`, then for each code a line each: `[code] Title`, its meaning, `Example: ...`, `Repair: ...` and,
/// if it has any, `Traits: ...` and `Fixes: ...`.
std::vector<CodeDefinition> parseTable(std::string_view text) {
    std::vector<CodeDefinition> all;
    std::string topic;
    for (const std::string_view line : split(text, '\n')) {
        const auto after = [&](std::string_view mark) { return line.substr(line.find(mark) + mark.size()); };
        if (line.starts_with("# ")) {
            topic = after("# ");
        } else if (line.starts_with('[')) {
            all.push_back({.code = std::string(line.substr(1, line.find(']') - 1)),
                           .topic = topic,
                           .title = std::string(after("] "))});
        } else if (line.starts_with("Example: ")) {
            all.back().example = after(": ");
        } else if (line.starts_with("Repair: ")) {
            all.back().repair = after(": ");
        } else if (line.starts_with("Traits: ")) {
            std::ranges::transform(split(after(": "), ' '), std::back_inserter(all.back().traits),
                                   traitNamed);
        } else if (line.starts_with("Fixes: ")) {
            all.back().fixes = split(after(": "), ' ');
        } else if (!line.empty()) {
            all.back().meaning = line;
        }
    }
    return all;
}

} // namespace

const std::vector<CodeDefinition>& codeDefinitions() {
    static const std::vector<CodeDefinition> all = parseTable(embedded::diagnosticsText());
    return all;
}

const CodeDefinition* findCode(std::string_view code) {
    const std::size_t start = code.find('[') + 1;
    std::string wanted = lowercased(trimmed(code.substr(start, code.find(']', start) - start)));
    std::ranges::replace(wanted, '_', '-');
    const auto found = std::ranges::find(codeDefinitions(), wanted, &CodeDefinition::code);
    return found == codeDefinitions().end() ? nullptr : &*found;
}

const std::string& nameOf(Code code) {
    return codeDefinitions()[static_cast<std::size_t>(code)].code;
}

bool hasTrait(const Diagnostic& diagnostic, CodeTrait trait) {
    const auto found = std::ranges::find(codeDefinitions(), diagnostic.code, &CodeDefinition::code);
    return found != codeDefinitions().end() && std::ranges::count(found->traits, trait) > 0;
}

std::string codesAsMarkdown() {
    std::string text = "# Diagnostic codes\n\nWhat each code of [verification](verification.md) means. "
                       "`circlet-cli explain CODE` prints one entry, and `circlet-cli explain --markdown` "
                       "writes this page from `resources/diagnostics.txt`.\n";
    std::string_view topic;
    for (const CodeDefinition& explanation : codeDefinitions()) {
        if (explanation.topic != topic) {
            topic = explanation.topic;
            text += fmt::format("\n## {}\n", topic);
        }
        text += fmt::format("\n### `{}`\n\n{}. {}\n\n- **Example:** {}\n- **Repair:** {}\n", explanation.code,
                            explanation.title, explanation.meaning, explanation.example, explanation.repair);
    }
    return text;
}

} // namespace circlet
