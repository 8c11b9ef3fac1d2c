#include "core/verify/verify.h"

#include "core/base/async_if_large.h"
#include "core/findings/problems.h"
#include "core/targets/record.h"
#include "core/verify/blame.h"
#include "core/verify/causes.h"
#include "core/verify/fixes/fixes.h"
#include "core/verify/rules.h"
#include "core/verify/state.h"

namespace circlet {
namespace verifier {
namespace {

ProblemCounts countProblems(const std::vector<Diagnostic>& diagnostics) {
    ProblemCounts counts;
    for (const Diagnostic& diagnostic : diagnostics) {
        counts.errors += diagnostic.severity == Severity::Error ? 1 : 0;
        counts.errorsForEverybody += diagnostic.isWrongForEverybody() ? 1 : 0;
        counts.warnings += diagnostic.severity == Severity::Warning ? 1 : 0;
        counts.notes += diagnostic.severity == Severity::Note ? 1 : 0;
        counts.unchecked += diagnostic.code == Code::UNCHECKED ? 1 : 0;
    }
    return counts;
}

/// `blamed` gives the root of each stop, or is empty.
void publish(State& state, std::vector<Diagnostic> roots, const importer::OrderedStops& stops,
             const std::vector<std::size_t>& blamed) {
    std::vector<std::size_t> positions(roots.size());
    state.diagnostics.reserve(roots.size());
    for (const std::size_t root : readingOrder(state.model, roots)) {
        positions[root] = state.diagnostics.size();
        state.diagnostics.push_back(std::move(roots[root]));
    }
    for (std::size_t index = 0; index < blamed.size(); ++index) {
        const importer::Stop& stop = stops[index];
        state.messages.push_back({positions[blamed[index]], stop.failure, stop.message});
    }
    state.counts = countProblems(state.diagnostics);
}

/// Everything but the fixes.
std::shared_ptr<State> diagnose(const Model& model, Target target, Survey survey,
                                importer::Divergences divergences, const Progress& progress) {
    auto state = std::make_shared<State>(
        State{.model = model, .target = target, .divergences = std::move(divergences)});
    auto simulation = asyncIfLarge(survey.scope.operators.size(), [&] {
        return importer::simulate(model, survey, state->divergences, progress);
    });
    Findings findings = runRules(model, target, survey, progress);
    const importer::Stops found = simulation.get();

    survey.scope = {};
    survey.scope.add(findings);
    survey.scope.add(found);
    for (const Diagnostic& problem : findings.model) {
        if (model.contains(problem.place.tensor)) {
            survey.scope.tensors.push_back(problem.place.tensor);
        }
    }
    state->survey = std::move(survey);

    const importer::OrderedStops stops = importer::inOrder(found);
    state->verdict = importer::verdictOf(stops);
    Causes causes = findCauses(model, std::move(findings));
    std::vector<std::size_t> blamed;
    if (recordOf(target).usesImporter) {
        blamed = importer::blame(model, stops, state->divergences, causes);
    }
    publish(*state, std::move(causes.roots), stops, blamed);
    return state;
}

Verification examine(const Model& model, Target target, Survey survey, importer::Divergences divergences,
                     const Progress& progress) {
    std::shared_ptr<State> state =
        diagnose(model, target, std::move(survey), std::move(divergences), progress);
    proposeFixes(model, target, *state->survey.namesakes, state->diagnostics);
    tryFixes(model, state->diagnostics, [&](const Model& fixed) {
        return std::move(diagnose(fixed, target, surveyOf(fixed, true), {}, progress)->diagnostics);
    });
    advise(model, state->diagnostics);
    return Verification(std::move(state));
}

} // namespace
} // namespace verifier

Verification::Verification() : state_(std::make_shared<verifier::State>()) {}

const Model& Verification::model() const {
    return state_->model;
}

Target Verification::target() const {
    return state_->target;
}

const std::vector<Diagnostic>& Verification::diagnostics() const {
    return state_->diagnostics;
}

const ImporterVerdict& Verification::importer() const {
    return state_->verdict;
}

const ProblemCounts& Verification::counts() const {
    return state_->counts;
}

Verification verify(const Model& model, Target target, const Progress& progress) {
    return verifier::examine(model, target, verifier::surveyOf(model, true), {}, progress);
}

Verification verify(const Verification& previous, const Model& model, const ChangeSet& changes,
                    const Progress& progress) {
    const verifier::State& state = previous.state();
    std::optional<verifier::Survey> survey =
        verifier::surveyOfEdit(state.survey, state.model, model, changes);
    if (!survey) {
        return verify(model, state.target, progress);
    }
    return verifier::examine(model, state.target, std::move(*survey), state.divergences, progress);
}

} // namespace circlet
