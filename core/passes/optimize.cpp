// The driver: runs passes in turn until none finds anything, and checks each step before it is kept.

#include "core/base/async_if_large.h"
#include "core/base/text.h"
#include "core/passes/baseline.h"
#include "core/passes/rewriter.h"
#include "core/passes/true_sizes.h"
#include "core/verify/verify.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {
namespace {

/// One pass uncovers work for another only so many times, unless two undo each other.
constexpr int mostRounds = 20;

std::string checkText(std::optional<double> deviation) {
    if (!deviation) {
        return "verified, not compared";
    }
    return *deviation == 0 ? "outputs equal" : fmt::format("outputs within {:.1e}", *deviation);
}

PassSummary summaryOf(const Pass* pass, const std::vector<PassStep>& steps) {
    PassSummary summary{.pass = pass};
    std::optional<double> worst;
    for (const PassStep& step : steps) {
        if (step.pass == pass && step.kept()) {
            summary.places += step.changes.size();
            summary.operatorChange += static_cast<std::int64_t>(step.after.operatorCount()) -
                                      static_cast<std::int64_t>(step.before.operatorCount());
            worst = std::max(worst, step.deviation);
            summary.compared = worst.has_value();
            summary.check = checkText(worst);
        } else if (step.pass == pass) {
            summary.rolledBack = true;
            summary.check = "rolled back: " + step.failure;
        }
    }
    return summary;
}

class Driver {
public:
    Driver(const Model& model, const OptimizeOptions& options)
        : options_(options), passes_(inRunningOrder(options.passes)), scope_(model, options), sizes_(model),
          marked_(sizes_.marked()), baseline_(model, options), result_{.model = model} {}

    /// Nothing if it was to compare at the end, and the outputs differ there.
    std::optional<Optimization> run() {
        std::vector<const Pass*> first;
        std::vector<const Pass*> waiting;
        std::ranges::partition_copy(passes_, std::back_inserter(waiting), std::back_inserter(first),
                                    &Pass::waits);
        runUntilIdle(first);
        if (runUntilIdle(waiting)) {
            runUntilIdle(passes_);
        }
        if (options_.compareAtEnd && std::ranges::any_of(result_.steps, &PassStep::kept)) {
            const passes::Baseline::Verdict verdict = baseline_.compare(result_.model, channelsLast_);
            if (!verdict.failure.empty()) {
                return std::nullopt;
            }
            for (PassStep& step : result_.steps) {
                step.deviation = step.kept() ? verdict.deviation : std::nullopt;
            }
        }
        return finish();
    }

private:
    /// Until all of them in a row have found nothing. True if the model has changed.
    bool runUntilIdle(const std::vector<const Pass*>& passes) {
        const Model before = result_.model;
        std::size_t idle = 0;
        for (std::size_t turn = 0; idle < passes.size() && turn < mostRounds * passes.size(); ++turn) {
            const Pass& pass = *passes[turn % passes.size()];
            ++turns_;
            options_.progress.report(pass.name, turns_ / (turns_ + static_cast<double>(passes_.size())));
            const Pass& next = *passes[(turn + 1) % passes.size()];
            idle = !isSpent(pass) && attempt(draftWithLookAhead(pass, next)) ? 0 : idle + 1;
        }
        if (idle < passes.size()) {
            result_.notes.push_back(fmt::format(
                "The passes were stopped after {} rounds, while still finding work.", mostRounds));
        }
        return !before.isSameValue(result_.model);
    }

    /// A pass that changes the interface does so once.
    bool isSpent(const Pass& pass) const {
        return std::ranges::any_of(result_.steps, [&](const PassStep& step) {
            return step.pass == &pass && (!step.kept() || pass.onRequest);
        });
    }

    /// A step that has not been checked yet.
    struct Draft {
        PassStep step;
        std::vector<TensorId> channelsLast;
        Model marked;
    };

    Draft draft(const Pass& pass) const {
        passes::Rewriter rewriter(marked_, scope_, options_);
        PassStep step{.pass = &pass, .before = result_.model, .after = result_.model};
        try {
            pass.sweep != nullptr     ? pass.sweep(rewriter)
            : pass.pattern != nullptr ? rewriter.applyEverywhere(pass.pattern)
                                      : rewriter.applyFixes(pass.fixKind);
            step.after = rewriter.changes().empty() ? step.before : sizes_.unmarked(rewriter.model());
        } catch (const Error& error) {
            step.failure = error.what();
        }
        step.changes = rewriter.changes();
        return {std::move(step), rewriter.channelsLast(), rewriter.model()};
    }

    /// Most turns find nothing, so in a large model the next pass looks at the same time.
    Draft draftWithLookAhead(const Pass& pass, const Pass& next) {
        std::optional<Draft> ready = std::exchange(ahead_, std::nullopt);
        if (ready && ready->step.pass == &pass && ready->step.before.isSameValue(result_.model)) {
            return std::move(*ready);
        }
        auto following = asyncIfLarge(result_.model.operatorCount(), [&] { return draft(next); });
        Draft own = draft(pass);
        if (own.step.changes.empty() && !isSpent(next)) {
            ahead_ = following.get();
        }
        return own;
    }

    /// Whether the model has changed.
    bool attempt(Draft proposed) {
        PassStep& step = proposed.step;
        if (step.kept() && step.changes.empty()) {
            return false;
        }
        try {
            if (step.kept()) {
                judge(step, std::move(proposed.channelsLast));
            }
        } catch (const Error& error) {
            step.failure = error.what();
        }
        if (step.kept()) {
            result_.model = step.after;
            marked_ = proposed.marked;
        }
        return result_.steps.emplace_back(std::move(step)).kept();
    }

    void judge(PassStep& step, std::vector<TensorId> channelsLast) {
        if (const auto errors = addedErrors(step.before, step.after, options_.progress); !errors.empty()) {
            step.failure = "it adds an error: " + errors.front().message;
            return;
        }
        std::ranges::copy(channelsLast_, std::back_inserter(channelsLast));
        const passes::Baseline::Verdict verdict =
            options_.compareAtEnd ? passes::Baseline::Verdict() : baseline_.compare(step.after, channelsLast);
        step.deviation = verdict.deviation;
        step.failure = verdict.failure;
        if (step.kept()) {
            channelsLast_ = std::move(channelsLast);
        }
    }

    Optimization finish() {
        for (const Pass* pass : passes_) {
            result_.summaries.push_back(summaryOf(pass, result_.steps));
        }
        result_.notCompared = baseline_.whyNot();
        std::ranges::copy(baseline_.notes(), std::back_inserter(result_.notes));
        if (const auto broken = static_cast<std::int64_t>(scope_.brokenCount()); broken > 0) {
            result_.notes.push_back(
                fmt::format("Left alone because of errors: {}.", counted(broken, "operator")));
        }
        return std::move(result_);
    }

    const OptimizeOptions& options_;
    std::vector<const Pass*> passes_;
    passes::Scope scope_;
    passes::TrueSizes sizes_;
    /// The current model, as the passes see it.
    Model marked_;
    passes::Baseline baseline_;
    std::vector<TensorId> channelsLast_;
    std::optional<Draft> ahead_;
    double turns_ = 0;
    Optimization result_;
};

} // namespace

std::string Optimization::summary() const {
    const auto kept = std::ranges::count_if(steps, &PassStep::kept);
    if (kept == 0) {
        return steps.empty() ? "nothing to change" : "no step could be kept";
    }
    return fmt::format("{} before, {} after, in {}",
                       counted(static_cast<std::int64_t>(steps.front().before.operatorCount()), "operator"),
                       formatCount(static_cast<std::int64_t>(model.operatorCount())), counted(kept, "step"));
}

Optimization optimize(const Model& model, const OptimizeOptions& options) {
    if (std::optional<Optimization> result = Driver(model, options).run()) {
        return std::move(*result);
    }
    OptimizeOptions stepByStep = options;
    stepByStep.compareAtEnd = false;
    return Driver(model, stepByStep).run().value_or(Optimization{.model = model});
}

} // namespace circlet
