// What each diagnostic code means. The texts are in resources/diagnostics.txt.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace circlet {

/// Each member is one paragraph of plain text.
struct Explanation {
    std::string code;
    /// "Operators", "Limits of a target"
    std::string topic;
    std::string title;
    std::string meaning;
    std::string example;
    std::string repair;
};

/// By topic.
const std::vector<Explanation>& explanations();
/// In any letter case, and also as `error[CODE]`. Null if there is no such code.
const Explanation* findExplanation(std::string_view code);
/// The content of docs/diagnostics.md.
std::string explanationsAsMarkdown();

} // namespace circlet
