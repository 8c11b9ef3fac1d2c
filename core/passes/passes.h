// Rewrites that make a model smaller or fit for a target. Each is verified, and compared by value where the
// model can run, before it is kept (docs/passes.md).
#pragma once

#include "core/base/progress.h"
#include "core/ops/diagnostic.h"

namespace circlet {

namespace passes {
class Rewriter;
}

enum class PassGroup : std::uint8_t { CleanUp, Layout, Fusion, Legalize };
/// "Clean-up"
std::string nameOf(PassGroup group);

struct Pass {
    /// "fuse-activations"
    std::string_view name;
    std::string_view help;
    PassGroup group = PassGroup::CleanUp;
    /// One of the three is set: a pattern that is tried at each operator, one sweep over the model, or the
    /// `Fix::kind` to apply wherever the target needs it.
    void (*pattern)(passes::Rewriter& rewriter, OpId op) = nullptr;
    void (*sweep)(passes::Rewriter& rewriter) = nullptr;
    std::string_view fixKind;
    /// It changes the model's inputs or outputs, so no preset holds it.
    bool onRequest = false;
    /// What it makes hides a pattern from other passes, so it waits until they find nothing.
    bool waits = false;
};

/// In the order in which they run. They live as long as the program.
std::span<const Pass* const> allPasses();
/// "default" (clean-up, layout and fusion), "cleanup", "layout", "fusion", "legalize" and "all".
std::span<const std::string_view> presetNames();
/// The library's own passes go in their order, and any others after them.
std::vector<const Pass*> inRunningOrder(std::vector<const Pass*> chosen);
/// Passes and presets, in any letter case. Throws an `Error` on a name that is neither.
std::vector<const Pass*> passesNamed(const std::vector<std::string>& names);
/// The preset that holds just these, or else their names with commas between.
std::string nameOfPasses(const std::vector<const Pass*>& passes);

struct OptimizeOptions {
    /// They run in the order of `allPasses`, again and again until none finds anything.
    std::vector<const Pass*> passes = passesNamed({"default"});
    /// What to legalise for. No pass brings in an operator that this target or the model's format lacks.
    Target target = Target::None;
    /// If set, only these operators, and those that passes make of them, are rewritten.
    std::optional<std::vector<OpId>> selection;
    /// Whether to run the model before and after each step. Verification cannot be turned off.
    bool compare = true;
    /// Compares only the last model, and each step only if that differs. It saves a run for each step.
    bool compareAtEnd = false;
    /// For those runs, as `RunOptions` takes it.
    std::uint64_t memoryLimit = 0;
    std::uint64_t seed = 0;
    Progress progress;
};

/// One place that a pass changed.
struct PassChange {
    /// In the model before the step; none if it is about no operator, or the step made it.
    OpId op;
    /// `RELU "block/act" into CONV_2D`. Names are `printable`.
    std::string text;
};

/// One run of one pass that found something to change.
struct PassStep {
    const Pass* pass = nullptr;
    std::vector<PassChange> changes;
    Model before;
    /// What the pass made, also if it was rolled back.
    Model after;
    /// Why the step was rolled back; empty if it was kept.
    std::string failure;
    /// The largest difference of an output from the original model's, over that output's largest
    /// magnitude. Nothing if they were not compared.
    std::optional<double> deviation;

    bool kept() const { return failure.empty(); }
};

/// All the steps of one pass together: a row of the table that the window and the command line show.
struct PassSummary {
    const Pass* pass = nullptr;
    /// Of the steps that were kept.
    std::size_t places = 0;
    std::int64_t operatorChange = 0;
    bool rolledBack = false;
    bool compared = false;
    /// "outputs equal", "outputs within 2e-07", "verified, not compared", "rolled back: …"; empty if it found
    /// nothing.
    std::string check;
};

struct Optimization {
    /// Edited from the given model, so ids that survive mean the same. Inputs, outputs, signatures,
    /// quantisation and origins are kept.
    Model model;
    std::vector<PassStep> steps;
    /// One for each pass that was asked for.
    std::vector<PassSummary> summaries;
    /// Why outputs were not compared; empty if they were, or if nothing changed.
    std::string notCompared;
    /// Whatever else the person should know, as sentences.
    std::vector<std::string> notes;

    /// "314 operators before, 68 after, in 6 steps", or "nothing to change".
    std::string summary() const;
};

/// Takes any model, and leaves alone the operators that have errors. A pass that fails, adds an error or
/// moves an output is rolled back and not tried again. Throws only `Cancelled`.
Optimization optimize(const Model& model, const OptimizeOptions& options = {});

} // namespace circlet
