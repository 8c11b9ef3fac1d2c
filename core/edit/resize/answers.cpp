#include "core/edit/resize/answers.h"

#include "core/base/text.h"
#include "core/syntax/groups.h"

#include <set>

namespace circlet::resize {
namespace {

std::string withoutAnswers(std::string_view line) {
    const std::vector<std::string_view> words = script::splitOutsideGroups(line, " ");
    std::vector<std::string> kept;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (equalsIgnoringCase(words[i], "assume")) {
            i += 2; // The operator and the reading.
        } else {
            kept.emplace_back(words[i]);
        }
    }
    return joined(kept, " ");
}

} // namespace

std::vector<std::string> withAnswers(std::vector<std::string> script,
                                     std::span<const Assumption> assumptions) {
    std::set<std::size_t> cleared;
    for (const Assumption& assumption : assumptions) {
        std::string& line = script.at(assumption.line);
        if (cleared.insert(assumption.line).second) {
            line = withoutAnswers(line);
        }
        if (assumption.chosen) {
            line += " " + assumption.readings.at(*assumption.chosen).words;
        }
    }
    return script;
}

} // namespace circlet::resize
