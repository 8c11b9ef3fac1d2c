// Two questions, kept apart: is the model right, and will a target take it? (docs/verification.md)
#pragma once

#include "core/base/progress.h"
#include "core/model/change_set.h"
#include "core/ops/diagnostic.h"

namespace [[gnu::visibility("default")]] circlet {

/// In the order in which a model passes them. `Convert` is ONE's converter, which a TFLite file meets first.
enum class ImporterStage : std::uint8_t { Convert, Import, Shape, Type, Validate };
/// "import"
std::string nameOf(ImporterStage stage);

/// Where one build of ONE's importer stops.
struct ImporterStop {
    ImporterStage stage = ImporterStage::Import;
    bool crashes = false;
    /// What it prints, without paths and line numbers. Empty where that is not known.
    std::string message;
    /// Where it notices, which need not be where the cause lies.
    Place place;

    bool operator==(const ImporterStop&) const = default;
};

/// Predicted whatever the target. A build that has no stop accepts the model.
struct ImporterVerdict {
    std::optional<ImporterStop> withAssertions;
    std::optional<ImporterStop> release;

    bool operator==(const ImporterVerdict&) const = default;
};

/// Of root diagnostics: consequences are not counted.
struct ProblemCounts {
    std::size_t errors = 0;
    /// Those of `errors` that hold whatever the target.
    std::size_t errorsForEverybody = 0;
    std::size_t warnings = 0;
    std::size_t notes = 0;
    /// Operators whose rules we do not know.
    std::size_t unchecked = 0;

    bool operator==(const ProblemCounts&) const = default;
};

namespace verifier {
struct State;
}

/// All that is known about one model for one target. Immutable, cheap to copy, and fit for any thread.
class Verification {
public:
    /// Of an empty model, with nothing to say.
    Verification();
    explicit Verification(std::shared_ptr<const verifier::State> state) : state_(std::move(state)) {}

    const Model& model() const;
    Target target() const;
    /// The root causes, with their fixes and consequences: errors, warnings, then notes, each in file order.
    const std::vector<Diagnostic>& diagnostics() const;
    const ImporterVerdict& importer() const;
    const ProblemCounts& counts() const;
    /// For a status bar: "ONE's importer will refuse this model: 2 errors".
    std::string status() const;

    const verifier::State& state() const { return *state_; }

private:
    std::shared_ptr<const verifier::State> state_;
};

/// Takes any model, however broken, and reads no weights. Throws only `Cancelled`.
Verification verify(const Model& model, Target target = Target::Luci, const Progress& progress = {});
/// The same result, for `previous.target()`. `changes` is `changesBetween(previous.model(), model)`; unless
/// it is structural, the cost follows what changed.
Verification verify(const Verification& previous, const Model& model, const ChangeSet& changes,
                    const Progress& progress = {});

/// The root errors that hold for everybody, without fixes: what blocks a run. Cheaper than `verify`.
std::vector<Diagnostic> blockingErrors(const Model& model, const Progress& progress = {});
/// Those of `after` that `before`, from which it was edited, did not have: what blocks an edit or a pass.
std::vector<Diagnostic> addedErrors(const Model& before, const Model& after, const Progress& progress = {});

/// Warnings for the constants that hold NaN or an infinity. It reads every float weight.
std::vector<Diagnostic> checkWeights(const Model& model, const Progress& progress = {});

/// The diagnostics that a pasted log of ONE's importer is about, best first, as indices into
/// `diagnostics()`. Empty if none fits. The target must be `Luci` or `LuciInterpreter`.
std::vector<std::size_t> matchImporterLog(const Verification& verification, std::string_view log);
/// Whether text typed into a search box is such a log rather than a query.
bool looksLikeImporterLog(std::string_view text);

/// `op:3 "decoder/b2s", input 1, tensor:5 "block"`; "model" for the model itself.
std::string describePlace(const Model& model, const Place& place);
/// Several lines, as the command line prints them. `file` goes in front of the place.
std::string formatDiagnostic(const Model& model, const Diagnostic& diagnostic, std::string_view file = {},
                             bool color = false);

} // namespace circlet
