// Verify, then run: how the window and the command line run a model and judge what it gives.
#pragma once

#include "core/analysis/compare_values.h"
#include "core/analysis/drift.h"

namespace circlet {

/// Throws, with the first error and its place, if the model is wrong for everybody. What only a target
/// refuses does not stop a run.
void requireRunnable(const Model& model, const Progress& progress = {});

/// With `profile`, a run of under half a second is done twice, since the first pays for cold memory.
RunResult checkedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                     const RunOptions& options = {});
ValueComparison checkedComparison(const Model& a, const Model& b, const CompareOptions& options = {});

/// One output against its recorded values.
struct OutputCheck {
    Agreement agreement = Agreement::Differs;
    bool matches = false;
    /// "matches: largest error 2.4e-07", "differs: its shape is 1×10, not 1×12"
    std::string verdict;
};

std::vector<OutputCheck> checkOutputs(const RecordedRun& run);

} // namespace circlet
