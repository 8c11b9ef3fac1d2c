// Like errors are mended together, since each trial runs the model; if that fails, each is tried by itself.
// Every trial is compared with the model before the first choice, so that differences cannot add up unseen.
#include "core/recipes/choose.h"

#include "core/ops/codes.h"
#include "core/passes/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace circlet {
namespace {

/// A comparison by value would not notice these.
bool isCalledAlike(const Model& before, const Model& after) {
    const auto areAlike = [&](TensorId a, TensorId b) {
        return a == b && before.tensor(a).type == after.tensor(b).type &&
               before.tensor(a).dims() == after.tensor(b).dims() &&
               before.tensor(a).quantization == after.tensor(b).quantization;
    };
    const auto haveSameNames = [](const Signature& a, const Signature& b) {
        return a.key == b.key &&
               std::ranges::equal(a.inputs, b.inputs, {}, &SignatureEntry::alias, &SignatureEntry::alias) &&
               std::ranges::equal(a.outputs, b.outputs, {}, &SignatureEntry::alias, &SignatureEntry::alias);
    };
    return std::ranges::equal(before.subgraph(0).inputs, after.subgraph(0).inputs, areAlike) &&
           std::ranges::equal(before.subgraph(0).outputs, after.subgraph(0).outputs, areAlike) &&
           std::ranges::equal(before.info().signatures, after.info().signatures, haveSameNames);
}

/// A run does not go through the signatures.
bool stopsRun(const Diagnostic& problem) {
    return problem.isWrongForEverybody() && problem.code != Code::SIGNATURE;
}

void append(Repair& whole, Repair part) {
    whole.verification = std::move(part.verification);
    std::ranges::move(part.applied, std::back_inserter(whole.applied));
    std::ranges::move(part.script, std::back_inserter(whole.script));
}

class Chooser {
public:
    Chooser(Repair start, const Progress& progress)
        : repair_(std::move(start)), options_{.progress = progress},
          baseline_(repair_.verification.model(), options_) {}

    Repair run() {
        for (std::size_t index = 0; index < repair_.verification.counts().errors;) {
            // A copy, since a choice that is taken replaces the list.
            const Diagnostic error = repair_.verification.diagnostics()[index];
            const bool isNew = !error.fixes.empty() && tried_.insert(error.fixes.front().commands).second;
            index = isNew && choose(index, error) ? 0 : index + 1;
        }
        // What a later choice has cured needs no excuse.
        for (auto& [error, reason] : refusals_) {
            if (std::ranges::any_of(repair_.verification.diagnostics(),
                                    [&, &error = error](const Diagnostic& left) {
                                        return left.code == error.code && left.place == error.place;
                                    })) {
                repair_.skipped.push_back(
                    {describePlace(repair_.verification.model(), error.place), std::move(reason)});
            }
        }
        return std::move(repair_);
    }

private:
    struct Trial {
        Repair repair;
        double deviation = 0;
        /// Empty if it may be taken.
        std::string refusal;
    };

    bool choose(std::size_t index, const Diagnostic& error) {
        std::optional<Trial> best;
        std::string reasons;
        for (std::size_t choice = 0; choice < error.fixes.size() && !(best && best->deviation == 0);
             ++choice) {
            const std::vector<std::size_t> alike = errorsAlike(index, choice);
            const bool isFirstOfMany =
                alike.size() > 1 && triedTogether_.insert(error.code + error.fixes[choice].kind).second;
            Trial trial = attempt(isFirstOfMany ? alike : std::vector{index}, choice);
            if (isFirstOfMany && !trial.refusal.empty()) {
                trial = attempt({index}, choice);
            }
            if (!trial.refusal.empty()) {
                reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "; ", error.fixes[choice].title,
                                       trial.refusal);
            } else if (!best || trial.deviation < best->deviation) {
                best = std::move(trial);
            }
        }
        if (!best) {
            refusals_.emplace_back(error, std::move(reasons));
            return false;
        }
        append(repair_, std::move(best->repair));
        return true;
    }

    std::vector<std::size_t> errorsAlike(std::size_t index, std::size_t choice) const {
        const std::vector<Diagnostic>& all = repair_.verification.diagnostics();
        std::vector<std::size_t> alike;
        for (std::size_t other = index; other < repair_.verification.counts().errors; ++other) {
            if (all[other].code == all[index].code && choice < all[other].fixes.size() &&
                all[other].fixes[choice].kind == all[index].fixes[choice].kind) {
                alike.push_back(other);
            }
        }
        return alike;
    }

    Trial attempt(const std::vector<std::size_t>& errors, std::size_t choice) {
        const Verification& before = repair_.verification;
        if (std::ranges::any_of(before.diagnostics(), stopsRun)) {
            return {.refusal = "the model is wrong as it is, so it has no values to compare with"};
        }
        Trial trial{.repair = applyFix(before, errors, choice, options_.progress)};
        const std::size_t chosen = trial.repair.applied.size();
        append(trial.repair, applySafeFixes(trial.repair.verification, options_.progress));
        const Verification& after = trial.repair.verification;
        if (chosen == 0 || after.counts().errors >= before.counts().errors ||
            std::ranges::any_of(after.diagnostics(), stopsRun)) {
            return {.refusal = "it leaves as many errors"};
        }
        if (!isCalledAlike(before.model(), after.model())) {
            return {.refusal = "it changes how the model is called"};
        }
        const passes::Baseline::Verdict verdict = baseline_.compare(after.model(), {});
        if (!verdict.failure.empty() || !verdict.deviation) {
            return {.refusal = !verdict.failure.empty() ? verdict.failure
                               : baseline_.whyNot().empty()
                                   ? "a run cannot tell whether the outputs stay"
                                   : "it cannot be checked, since " + baseline_.whyNot()};
        }
        trial.deviation = *verdict.deviation;
        for (AppliedFix& fix : std::span(trial.repair.applied).first(chosen)) {
            fix.check = trial.deviation == 0 ? "outputs equal"
                                             : fmt::format("outputs within {:.1g}", trial.deviation);
        }
        return trial;
    }

    Repair repair_;
    OptimizeOptions options_;
    passes::Baseline baseline_;
    std::set<std::vector<std::string>> tried_;
    std::set<std::string> triedTogether_;
    std::vector<std::pair<Diagnostic, std::string>> refusals_;
};

} // namespace

Repair applyBestFixes(const Verification& verification, const Progress& progress) {
    return Chooser(applySafeFixes(verification, progress), progress).run();
}

} // namespace circlet
