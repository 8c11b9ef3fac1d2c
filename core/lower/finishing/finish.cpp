#include "core/lower/finishing/finish.h"

#include "core/analysis/size.h"
#include "core/base/text.h"
#include "core/builder/formula/scaled_attention.h"
#include "core/lower/finishing/finite_masks.h"
#include "core/lower/finishing/integer_operators.h"
#include "core/lower/finishing/restated_shapes.h"
#include "core/lower/tidy.h"
#include "core/passes/passes.h"
#include "core/targets/record.h"
#include "core/verify/repair.h"

#include <algorithm>

namespace circlet {
namespace {

/// A run holds the weights two or three times over, where lowering leaves most of them in the file.
constexpr std::uint64_t mostComparedWeights = 256 << 20;
constexpr std::uint64_t mostComparedMemory = 1 << 30;
constexpr double mostComparedOperations = 1e11;

/// Empty if it is small enough to be run without being asked.
std::string whyTooLargeToCompare(const Model& model) {
    if (const std::uint64_t weights = bufferBytes(model); weights > mostComparedWeights) {
        return fmt::format("a run would have to load {} of weights", formatBytes(weights));
    }
    double operations = 0;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            operations += static_cast<double>(costOf(model, id).operations);
        }
    }
    return operations > mostComparedOperations ? fmt::format("a run takes {:.1e} operations", operations)
                                               : "";
}

void addNote(Lowered& lowered, std::string note) {
    if (std::ranges::count(lowered.report.notes, note) == 0) {
        lowered.report.notes.push_back(std::move(note));
    }
}

void applyDefaultPasses(Lowered& lowered, const FinishOptions& options) {
    const std::string tooLarge = options.compare ? "" : whyTooLargeToCompare(lowered.model);
    const Optimization result =
        optimize(lowered.model, {.target = options.target,
                                 .compare = options.compare.value_or(tooLarge.empty()),
                                 .compareAtEnd = true,
                                 .memoryLimit = options.compare ? 0 : mostComparedMemory,
                                 .progress = options.progress});
    lowered.model = result.model;
    if (!result.notCompared.empty()) {
        addNote(lowered, fmt::format("The passes were verified, but not compared by value: {}.",
                                     tooLarge.empty() ? result.notCompared
                                                      : tooLarge + "; convert --compare does it anyway"));
    }
    for (const std::string& note : result.notes) {
        addNote(lowered, note);
    }
    for (const PassStep& step : result.steps) {
        if (!step.kept()) {
            addNote(lowered, fmt::format("The pass {} was rolled back: {}", step.pass->name, step.failure));
        }
    }
}

void settleMasks(Lowered& lowered, Target target) {
    // A mask shares its scale with the scores, so a large one leaves them no steps.
    constexpr float narrowMask = -100;
    const bool quantizes = recordOf(target).quantizes;
    Editor editor(lowered.model);
    if (lower::makeMasksFinite(editor, quantizes ? narrowMask : static_cast<float>(formula::hiddenScore))) {
        lowered.model = editor.model();
        addNote(
            lowered,
            quantizes
                ? "Attention masks hold -100, so that the scores can be quantised. A hidden key counts if "
                  "its score is about that much above the others, and so does each in a row that is all "
                  "hidden."
                : "Attention masks hold -1e9 in place of infinity or the lowest float. For a model that will "
                  "be quantised, --target circle-quantizer makes them narrower still.");
    }
}

/// Only the verifier knows what a target refuses, and its safe fixes are the forms that the target takes.
void fitTarget(Lowered& lowered, const FinishOptions& options) {
    const TargetRecord& record = recordOf(options.target);
    if (record.usesImporter) {
        lowered.model = lower::withRestatedShapes(lowered.model, options.progress);
    }
    const Verification verification = verify(lowered.model, options.target, options.progress);
    if (verification.counts().errors == 0) {
        return;
    }
    const Repair repair = applySafeFixes(verification, options.progress);
    lowered.model = repair.verification.model();
    std::map<std::string, std::int64_t> places;
    for (const AppliedFix& fix : repair.applied) {
        ++places[fix.title];
    }
    for (const auto& [title, count] : places) {
        addNote(lowered, fmt::format("For {}, in {}: {}.", record.label, counted(count, "place"), title));
    }
}

} // namespace

void finishLowering(Lowered& lowered, const FinishOptions& options) {
    applyDefaultPasses(lowered, options);
    settleMasks(lowered, options.target);
    if (const auto integer = lower::withIntegerOperators(lowered.model, options.target, options.progress)) {
        lowered.model = *integer;
        applyDefaultPasses(lowered, options);
        addNote(lowered, lower::describeIntegerOperators(lowered.model));
    }
    fitTarget(lowered, options);
    Editor editor(lowered.model);
    dropBorrowedOrigins(editor);
    lowered.model = editor.model();
}

} // namespace circlet
