#include "core/verify/added_problems.h"

#include <fmt/format.h>

#include <unordered_map>

namespace circlet {
namespace {

using Identify = std::string (*)(const Model&, const Place&);

std::string byName(const Model& model, const Place& place) {
    return fmt::format("{}\n{}", model.contains(place.op) ? model.name(place.op) : "",
                       model.contains(place.tensor) ? model.tensor(place.tensor).name : "");
}

std::string byId(const Model& /*model*/, const Place& place) {
    return fmt::format("{} {}", place.op.slot(), place.tensor.slot());
}

/// Not the message, which holds indices that an edit may move.
std::string keyOf(const Model& model, const Diagnostic& problem, Identify identify) {
    const Place& place = problem.place;
    return fmt::format("{} {} {} {} {} {} {}\n{}\n{}", problem.code, static_cast<int>(problem.severity),
                       static_cast<int>(problem.target), place.input, place.output, place.field,
                       problem.found, problem.expected, identify(model, place));
}

using Problems = std::vector<const Diagnostic*>;

/// Takes each pair of like problems out of both lists.
void cancelPairs(const Model& before, Problems& earlier, const Model& after, Problems& now,
                 Identify identify) {
    std::unordered_map<std::string, Problems> waiting;
    for (const Diagnostic* problem : earlier) {
        waiting[keyOf(before, *problem, identify)].push_back(problem);
    }
    std::erase_if(now, [&](const Diagnostic* problem) {
        const auto like = waiting.find(keyOf(after, *problem, identify));
        if (like == waiting.end() || like->second.empty()) {
            return false;
        }
        like->second.pop_back();
        return true;
    });
    earlier.clear();
    for (const auto& [key, left] : waiting) {
        earlier.insert(earlier.end(), left.begin(), left.end());
    }
}

} // namespace

std::vector<Diagnostic> addedProblems(const Verification& before, const Verification& after) {
    Problems earlier;
    for (const Diagnostic& problem : before.diagnostics()) {
        earlier.push_back(&problem);
        for (const Diagnostic& consequence : problem.consequences) {
            earlier.push_back(&consequence);
        }
    }
    Problems now;
    for (const Diagnostic& problem : after.diagnostics()) {
        if (problem.severity != Severity::Note) {
            now.push_back(&problem);
        }
    }
    for (const Identify identify : {byName, byId}) {
        cancelPairs(before.model(), earlier, after.model(), now, identify);
    }
    std::vector<Diagnostic> added;
    for (const Diagnostic* problem : now) {
        added.push_back(*problem);
    }
    return added;
}

} // namespace circlet
