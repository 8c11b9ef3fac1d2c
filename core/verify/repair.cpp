#include "core/verify/repair.h"

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/script/names.h"
#include "core/findings/problems.h"
#include "core/verify/fixes/trial.h"

#include <set>

namespace circlet {
namespace {

/// Fixes applied one after another, not yet verified.
struct Batch {
    Model model;
    std::vector<AppliedFix> applied;
    std::vector<AppliedFix> skipped;
    std::vector<std::string> script;
    /// `sort` and its like serve many diagnostics at once.
    std::set<std::vector<std::string>> done;
    circlet::script::NameIndex names{model};

    void apply(const Verification& source, const Diagnostic& diagnostic, std::size_t choice,
               const Progress& progress) {
        progress.checkCancelled();
        if (choice >= diagnostic.fixes.size() || !done.insert(diagnostic.fixes[choice].commands).second) {
            return;
        }
        const Fix& fix = diagnostic.fixes[choice];
        AppliedFix entry{describePlace(source.model(), diagnostic.place), fix.title};
        std::optional<std::string> refusal;
        try {
            names.countFrom(source.model());
            EditResult result = applyLines(model, fix.commands, {.names = &names});
            refusal = fix.safe ? verifier::whyUnsafe(model, diagnostic, result) : std::nullopt;
            if (!refusal && !result.changes.empty()) {
                model = std::move(result.model);
                applied.push_back(entry);
                std::ranges::move(result.script, std::back_inserter(script));
            }
        } catch (const ScriptError& error) {
            refusal = error.cause();
        }
        if (refusal) {
            skipped.push_back({std::move(entry.place), entry.title + ": " + *refusal});
        }
    }
};

Batch batchOf(const Verification& verification, std::span<const Diagnostic* const> diagnostics,
              std::size_t choice, const Progress& progress) {
    Batch batch{.model = verification.model()};
    for (std::size_t index = 0; index < diagnostics.size(); ++index) {
        progress.report("Fixing", static_cast<double>(index) / static_cast<double>(diagnostics.size()));
        batch.apply(verification, *diagnostics[index], choice, progress);
    }
    return batch;
}

Verification verifyEdited(const Verification& previous, const Model& model, const Progress& progress) {
    return verify(previous, model, changesBetween(previous.model(), model), progress);
}

void accept(Repair& repair, Batch batch, Verification verification) {
    repair.verification = std::move(verification);
    std::ranges::move(batch.applied, std::back_inserter(repair.applied));
    std::ranges::move(batch.skipped, std::back_inserter(repair.skipped));
    std::ranges::move(batch.script, std::back_inserter(repair.script));
}

using Identity = std::tuple<std::string, OpId, TensorId, int, std::string>;

Identity identityOf(const Diagnostic& diagnostic) {
    const Place& place = diagnostic.place;
    return {diagnostic.code, place.op, place.tensor, place.input, place.field};
}

/// An error of `after` whose like `before` did not have at that place, as a root or as a consequence.
const Diagnostic* findNewError(const Verification& before, const Verification& after) {
    using Key = std::tuple<std::string_view, OpId, TensorId>;
    const auto keyOf = [](const Diagnostic& diagnostic) {
        const Place& place = diagnostic.place;
        return Key(diagnostic.code, place.op, place.op.valid() ? TensorId() : place.tensor);
    };
    std::set<Key> known;
    for (const Diagnostic& root : before.diagnostics()) {
        known.insert(keyOf(root));
        for (const Diagnostic& consequence : root.consequences) {
            known.insert(keyOf(consequence));
        }
    }
    const auto isNew = [&](const Diagnostic& error) {
        return error.severity == Severity::Error && !known.contains(keyOf(error));
    };
    const auto found = std::ranges::find_if(after.diagnostics(), isNew);
    return found == after.diagnostics().end() ? nullptr : &*found;
}

class SafeFixer {
public:
    SafeFixer(const Verification& verification, const Progress& progress)
        : repair_{.verification = verification}, progress_(progress) {}

    Repair run() {
        // Each round uncovers one more layer of problems, and few models have more than three.
        constexpr int mostRounds = 50;
        for (int round = 0; round < mostRounds; ++round) {
            const Verification start = repair_.verification;
            const std::vector<const Diagnostic*> candidates = candidatesOf(start);
            if (candidates.empty()) {
                break;
            }
            attempt(candidates);
        }
        return std::move(repair_);
    }

private:
    /// Errors come before warnings, so that nothing is tidied away while a repair may still need it.
    std::vector<const Diagnostic*> candidatesOf(const Verification& verification) {
        std::vector<const Diagnostic*> candidates;
        for (const Diagnostic& diagnostic : verification.diagnostics()) {
            if (!candidates.empty() && diagnostic.severity != candidates.front()->severity) {
                break;
            }
            if (!diagnostic.fixes.empty() && diagnostic.fixes.front().safe &&
                tried_.emplace(identityOf(diagnostic), diagnostic.fixes.front().commands.front()).second) {
                candidates.push_back(&diagnostic);
            }
        }
        return candidates;
    }

    /// Follows up on errors that the batch uncovered, as long as they have safe fixes of their own.
    Verification settle(Batch& batch) const {
        constexpr int mostLayers = 4;
        Verification result = verifyEdited(repair_.verification, batch.model, progress_);
        for (int layer = 0; layer < mostLayers; ++layer) {
            const Diagnostic* error = findNewError(repair_.verification, result);
            if (error == nullptr || error->fixes.empty() || !error->fixes.front().safe) {
                break;
            }
            batch.done.clear();
            batch.apply(result, *error, 0, progress_);
            result = verifyEdited(result, batch.model, progress_);
        }
        return result;
    }

    /// All at once if that does no harm, otherwise by halves.
    void attempt(std::span<const Diagnostic* const> candidates) {
        Batch batch = batchOf(repair_.verification, candidates, 0, progress_);
        Verification result = settle(batch);
        const Diagnostic* harm = findNewError(repair_.verification, result);
        const bool grows = result.counts().errors > repair_.verification.counts().errors;
        if (harm == nullptr && !grows) {
            accept(repair_, std::move(batch), std::move(result));
        } else if (candidates.size() > 1) {
            attempt(candidates.last(candidates.size() / 2));
            attempt(candidates.first(candidates.size() - candidates.size() / 2));
        } else if (!batch.applied.empty()) {
            AppliedFix& entry = repair_.skipped.emplace_back(std::move(batch.applied.front()));
            entry.title +=
                harm != nullptr ? ": it would add an error, since " + harm->message : ": it would add errors";
        }
    }

    Repair repair_;
    Progress progress_;
    std::set<std::pair<Identity, std::string>> tried_;
};

} // namespace

Repair applySafeFixes(const Verification& verification, const Progress& progress) {
    return SafeFixer(verification, progress).run();
}

Repair applyFix(const Verification& verification, std::span<const std::size_t> diagnostics,
                std::size_t choice, const Progress& progress) {
    std::vector<const Diagnostic*> chosen;
    for (const std::size_t index : diagnostics) {
        chosen.push_back(&verification.diagnostics().at(index));
    }
    Batch batch = batchOf(verification, chosen, choice, progress);
    Verification result = verifyEdited(verification, batch.model, progress);
    Repair repair;
    accept(repair, std::move(batch), std::move(result));
    return repair;
}

} // namespace circlet
