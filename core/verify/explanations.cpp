#include "core/verify/explanations.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {
namespace embedded {
std::string_view diagnosticsText();
}

namespace {

/// `# TOPIC`, then for each code `[code] Title`, its meaning, `Example: ...` and `Repair: ...`, a line each.
std::vector<Explanation> parseExplanations(std::string_view text) {
    std::vector<Explanation> all;
    std::string topic;
    for (const std::string_view line : split(text, '\n')) {
        const auto after = [&](std::string_view mark) {
            return std::string(line.substr(line.find(mark) + mark.size()));
        };
        if (line.starts_with("# ")) {
            topic = after("# ");
        } else if (line.starts_with('[')) {
            all.push_back({.code = std::string(line.substr(1, line.find(']') - 1)),
                           .topic = topic,
                           .title = after("] ")});
        } else if (line.starts_with("Example: ")) {
            all.back().example = after(": ");
        } else if (line.starts_with("Repair: ")) {
            all.back().repair = after(": ");
        } else if (!line.empty()) {
            all.back().meaning = line;
        }
    }
    return all;
}

} // namespace

const std::vector<Explanation>& explanations() {
    static const std::vector<Explanation> all = parseExplanations(embedded::diagnosticsText());
    return all;
}

const Explanation* findExplanation(std::string_view code) {
    if (const std::size_t open = code.find('['); open != std::string_view::npos) {
        code = code.substr(open + 1, code.find(']', open) - open - 1);
    }
    std::string wanted = lowercased(trimmed(code));
    std::ranges::replace(wanted, '_', '-');
    const auto found = std::ranges::find(explanations(), wanted, &Explanation::code);
    return found == explanations().end() ? nullptr : &*found;
}

std::string explanationsAsMarkdown() {
    std::string text = "# Diagnostic codes\n\nWhat each code of [verification](verification.md) means. "
                       "`circlet-cli explain CODE` prints one entry, and `circlet-cli explain --markdown` "
                       "writes this page from `resources/diagnostics.txt`.\n";
    std::string_view topic;
    for (const Explanation& explanation : explanations()) {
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
