// The errors that stand in the way of a run, an edit or a pass.
#include "core/findings/problems.h"
#include "core/findings/survey.h"
#include "core/verify/causes.h"
#include "core/verify/rules.h"
#include "core/verify/verify.h"

namespace circlet {
namespace verifier {
namespace {

bool isTolerated(const Diagnostic& diagnostic) {
    return !diagnostic.isWrongForEverybody();
}

template <class IdType>
void keepErrors(std::vector<Flagged<IdType, Diagnostic>>& flagged) {
    for (auto& entry : flagged) {
        std::erase_if(entry.items, isTolerated);
    }
    std::erase_if(flagged, [](const auto& entry) { return entry.items.empty(); });
}

Findings errorsIn(const Model& model, const Survey& survey, const Progress& progress) {
    Findings findings = runRules(model, Target::None, survey, progress);
    std::erase_if(findings.model, isTolerated);
    keepErrors(findings.tensors);
    keepErrors(findings.operators);
    return findings;
}

std::vector<Diagnostic> rootsOf(const Model& model, Findings findings) {
    std::vector<Diagnostic> roots = findCauses(model, std::move(findings)).roots;
    std::vector<Diagnostic> sorted;
    for (const std::size_t index : readingOrder(model, roots)) {
        sorted.push_back(std::move(roots[index]));
    }
    return sorted;
}

/// The rules of an operator stop at the first layer that fails, so its repair uncovers the next.
int layerOf(const Diagnostic& diagnostic) {
    if (hasTrait(diagnostic, CodeTrait::StopsRules)) {
        return 0;
    }
    return hasTrait(diagnostic, CodeTrait::MisdeclaresOutput) || diagnostic.code == Code::OUTPUT_COUNT ? 2
                                                                                                       : 1;
}

/// Leaves in `now` what the object's earlier errors neither equal nor could have hidden.
void subtract(std::vector<Diagnostic>& now, std::vector<Diagnostic> earlier, bool inLayers) {
    std::erase_if(now, [&](const Diagnostic& error) {
        const auto same = std::ranges::find_if(earlier, [&](const Diagnostic& old) {
            return old.code == error.code && old.place.field == error.place.field &&
                   (!inLayers ||
                    (old.place.input == error.place.input && old.place.output == error.place.output));
        });
        if (same == earlier.end()) {
            return false;
        }
        earlier.erase(same);
        return true;
    });
    if (inLayers && !earlier.empty()) {
        const int mended = layerOf(std::ranges::min(earlier, {}, layerOf));
        std::erase_if(now, [&](const Diagnostic& error) { return layerOf(error) > mended; });
    }
}

template <class IdType>
void subtract(std::vector<Flagged<IdType, Diagnostic>>& now,
              std::vector<Flagged<IdType, Diagnostic>> earlier) {
    std::ranges::sort(earlier, {}, &Flagged<IdType, Diagnostic>::id);
    for (auto& entry : now) {
        const auto old = std::ranges::lower_bound(earlier, entry.id, {}, &Flagged<IdType, Diagnostic>::id);
        if (old != earlier.end() && old->id == entry.id) {
            subtract(entry.items, std::move(old->items), std::is_same_v<IdType, OpId>);
        }
    }
}

} // namespace
} // namespace verifier

std::vector<Diagnostic> blockingErrors(const Model& model, const Progress& progress) {
    using namespace verifier;
    return rootsOf(model, errorsIn(model, surveyOf(model, false), progress));
}

std::vector<Diagnostic> addedErrors(const Model& before, const Model& after, const Progress& progress) {
    using namespace verifier;
    Findings now = errorsIn(after, surveyOf(after, false), progress);
    if (now.model.empty() && now.tensors.empty() && now.operators.empty()) {
        return {};
    }
    Survey survey = surveyOf(before, false);
    survey.scope = {};
    survey.scope.add(now);
    std::erase_if(survey.scope.tensors, [&](TensorId id) { return !before.contains(id); });
    std::erase_if(survey.scope.operators, [&](OpId id) { return !before.contains(id); });
    Findings earlier = errorsIn(before, survey, progress);
    subtract(now.model, std::move(earlier.model), false);
    subtract(now.tensors, std::move(earlier.tensors));
    subtract(now.operators, std::move(earlier.operators));
    return rootsOf(after, std::move(now));
}

} // namespace circlet
