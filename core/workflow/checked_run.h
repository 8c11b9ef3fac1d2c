// Verify, then run: how the window and the command line run a model and judge what it gives.
#pragma once

#include "core/analysis/compare_values.h"

namespace circlet {

/// Throws, with the first error and its place, if the model is wrong for everybody. What only a target
/// refuses does not stop a run.
void requireRunnable(const Model& model, const Progress& progress = {});

/// With `profile`, a run of under half a second is done twice, since the first pays for cold memory.
RunResult checkedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                     const RunOptions& options = {});
ValueComparison checkedComparison(const Model& a, const Model& b, const CompareOptions& options = {});

/// Whether one of the two computes on quantised values and the other does not, or does so in other types.
bool differInQuantization(const Model& a, const Model& b);

/// One output against its recorded values.
struct OutputCheck {
    bool matches = false;
    /// "matches: largest error 2.4e-07", "differs: the recorded shape is 1×12"
    std::string verdict;
};

/// Integers and bool must be equal, and other values lie within `tolerance` of the recorded ones' largest
/// magnitude. Without a tolerance, floats get 1e-4 and quantised values one step; and where several
/// quantised operators add up their rounding, a cosine similarity of 0.99 is enough.
std::vector<OutputCheck> checkOutputs(const Model& model, const EntryPoint& entry,
                                      const std::vector<Array>& outputs, const std::vector<Array>& recorded,
                                      std::optional<double> tolerance = {});

} // namespace circlet
