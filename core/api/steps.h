// Lowering, scripts, fixes and passes for programs. Each step gives a new model and leaves the old one alone.
#pragma once

#include "core/base/progress.h"
#include "core/ops/diagnostic.h"

namespace [[gnu::visibility("default")]] circlet {

/// What a step made. Cheap to copy.
class Outcome {
public:
    struct State;
    explicit Outcome(std::shared_ptr<const State> state) : state_(std::move(state)) {}

    const Model& model() const;
    /// The lines of a script that take the same step. A lowering has none.
    const std::vector<std::string>& script() const;
    /// What the person should be told: what was assumed, approximated, left out or rolled back.
    const std::vector<std::string>& notes() const;

private:
    std::shared_ptr<const State> state_;
};

/// Converts a PyTorch archive or an ONNX model as `circlet-cli convert` does. Throws an `Error` that lists
/// the operators that cannot be lowered.
Outcome lowerModel(const std::string& path, const Progress& progress = {});

/// Runs every kind of line (docs/editing.md, docs/recipes.md). It is all or nothing: the `Error` names the
/// line that failed, and then no file has been written.
Outcome runScript(const Model& model, std::string_view script, const Progress& progress = {});

/// One of the fixes that verifying this very model offered, safe or not.
Outcome applyFix(const Model& model, const Fix& fix, const Progress& progress = {});
/// Every fix that cannot change what the model computes.
Outcome applySafeFixes(const Model& model, Target target = Target::Luci, const Progress& progress = {});

/// `passes` names passes or presets (docs/passes.md), with commas between. One that changes a result is
/// rolled back.
Outcome runPasses(const Model& model, std::string_view passes = "default", Target target = Target::Luci,
                  const Progress& progress = {});

} // namespace circlet
