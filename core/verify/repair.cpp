// The safe fixes of a model are applied together and verified once. If that adds an error which has no safe
// fix of its own, each half is tried by itself, down to the one fix that does the harm. Rounds of this go on
// while they uncover new fixes. A line of a script costs a little for every operator of the model, so many
// fixes that differ only in their object become one line.
#include "core/verify/repair.h"

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/script/names.h"
#include "core/syntax/groups.h"
#include "core/verify/fixes/fixes.h"
#include "core/verify/fixes/proposal.h"

#include <fmt/format.h>

#include <set>

namespace circlet {
namespace {

struct Chosen {
    const Diagnostic* problem = nullptr;
    const Fix* fix = nullptr;
};

/// `COMMAND`, `OBJECT` and the rest of a fix that can be joined with its like.
std::vector<std::string_view> wordsOf(const Fix& fix) {
    return script::splitOutsideGroups(fix.commands.front(), " ");
}

std::vector<std::string> linesOf(std::span<const Chosen> alike) {
    const Fix& first = *alike.front().fix;
    if (alike.size() == 1) {
        return first.commands;
    }
    std::vector<std::string_view> objects;
    std::ranges::transform(alike, std::back_inserter(objects),
                           [](Chosen each) { return wordsOf(*each.fix)[1]; });
    const std::string list = fmt::format("{}", fmt::join(objects, ","));
    std::vector<std::string_view> words = wordsOf(first);
    words[1] = list;
    return {fmt::format("{} {}", fmt::join(words, " "),
                        verifier::ruleOfKind(first.kind).whenJoined.value_or(""))};
}

/// Fix number `choice` of each, in groups that can be one line. `sort` and its like come once.
std::vector<std::vector<Chosen>> groupsOf(std::span<const Diagnostic* const> problems, std::size_t choice) {
    std::vector<std::vector<Chosen>> groups;
    std::unordered_map<std::string, std::size_t> known;
    for (const Diagnostic* problem : problems) {
        if (choice >= problem->fixes.size()) {
            continue;
        }
        const Fix& fix = problem->fixes[choice];
        const bool joins = verifier::ruleOfKind(fix.kind).whenJoined.has_value();
        std::string key = joined(fix.commands, "\n");
        if (joins) {
            key.erase(key.find(' '), wordsOf(fix)[1].size() + 1);
        }
        const auto [entry, isNew] = known.try_emplace(std::move(key), groups.size());
        if (isNew || joins) {
            (isNew ? groups.emplace_back() : groups[entry->second]).push_back({problem, &fix});
        }
    }
    return groups;
}

/// As after unrolling a loop, which removes two subgraphs.
bool hasLeftItsSubgraph(const Model& model, const Place& place) {
    const Object object = place.object();
    return place.subgraph > 0 && (!exists(model, object) || subgraphOf(model, object) != place.subgraph);
}

/// Fixes applied one after another, not yet verified.
struct Batch {
    Model model;
    std::vector<AppliedFix> applied;
    std::vector<AppliedFix> skipped;
    std::vector<std::string> script;
    circlet::script::NameIndex names{model};

    void apply(const Verification& source, std::span<const Diagnostic* const> problems, std::size_t choice,
               const Progress& progress) {
        // A few keep a line each, which is easier to read.
        constexpr std::size_t fewestJoined = 20;
        names.countFrom(source.model());
        const std::vector<std::vector<Chosen>> groups = groupsOf(problems, choice);
        for (std::size_t index = 0; index < groups.size(); ++index) {
            progress.report("Fixing", static_cast<double>(index) / static_cast<double>(groups.size()));
            if (groups[index].size() >= fewestJoined && !tryLine(source.model(), groups[index])) {
                continue;
            }
            for (const Chosen& one : groups[index]) {
                progress.checkCancelled();
                if (const std::optional<std::string> refusal = tryLine(source.model(), {&one, 1})) {
                    skipped.push_back({describePlace(source.model(), one.problem->place),
                                       one.fix->title + ": " + *refusal});
                }
            }
        }
    }

    /// Why the fixes were not applied, if they were not.
    std::optional<std::string> tryLine(const Model& verified, std::span<const Chosen> alike) {
        // Lines name a subgraph by its index. A problem that has moved gets a new line in the next round.
        if (std::ranges::any_of(
                alike, [&](Chosen each) { return hasLeftItsSubgraph(model, each.problem->place); })) {
            return alike.size() > 1 ? std::optional<std::string>("") : std::nullopt;
        }
        try {
            EditResult result = applyLines(model, linesOf(alike), {.names = &names});
            auto refusal =
                alike[0].fix->safe ? verifier::whyUnsafe(model, *alike[0].problem, result) : std::nullopt;
            if (!refusal && !result.changes.empty()) {
                model = std::move(result.model);
                for (const Chosen& each : alike) {
                    applied.push_back({describePlace(verified, each.problem->place), each.fix->title});
                }
                std::ranges::move(result.script, std::back_inserter(script));
            }
            return refusal;
        } catch (const ScriptError& error) {
            return error.cause();
        }
    }
};

Verification verifyEdited(const Verification& previous, const Model& model, const Progress& progress) {
    return verify(previous, model, changesBetween(previous.model(), model), progress);
}

void accept(Repair& repair, Batch batch, Verification verification) {
    repair.verification = std::move(verification);
    std::ranges::move(batch.applied, std::back_inserter(repair.applied));
    std::ranges::move(batch.skipped, std::back_inserter(repair.skipped));
    std::ranges::move(batch.script, std::back_inserter(repair.script));
}

using Identity = std::tuple<OpId, TensorId, std::string>;

Identity identityOf(const Diagnostic& diagnostic) {
    const Place& place = diagnostic.place;
    return {place.op, place.op.valid() ? TensorId() : place.tensor, diagnostic.code};
}

/// An error of `after` whose like `before` did not have at that place, as a root or as a consequence.
const Diagnostic* findNewError(const Verification& before, const Verification& after) {
    if (after.counts().errors == 0) {
        return nullptr;
    }
    std::set<Identity> known;
    for (const Diagnostic& root : before.diagnostics()) {
        known.insert(identityOf(root));
        for (const Diagnostic& consequence : root.consequences) {
            known.insert(identityOf(consequence));
        }
    }
    const auto isNew = [&](const Diagnostic& error) {
        return error.severity == Severity::Error && !known.contains(identityOf(error));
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
                tried_
                    .emplace(identityOf(diagnostic), diagnostic.place.subgraph,
                             diagnostic.fixes.front().commands.front())
                    .second) {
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
            batch.apply(result, {&error, 1}, 0, progress_);
            result = verifyEdited(result, batch.model, progress_);
        }
        return result;
    }

    /// All at once if that does no harm, otherwise by halves.
    void attempt(std::span<const Diagnostic* const> candidates) {
        Batch batch{.model = repair_.verification.model()};
        batch.apply(repair_.verification, candidates, 0, progress_);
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
    std::set<std::tuple<Identity, int, std::string>> tried_;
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
    Batch batch{.model = verification.model()};
    batch.apply(verification, chosen, choice, progress);
    Verification result = verifyEdited(verification, batch.model, progress);
    Repair repair;
    accept(repair, std::move(batch), std::move(result));
    return repair;
}

} // namespace circlet
