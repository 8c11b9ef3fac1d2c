#pragma once

#include "core/run/interpreter.h"

namespace circlet {

struct TimedRun {
    RunResult fastest;
    double medianSeconds = 0;
};

/// Runs once to prepare the model and warm the memory, and then `repeats` times, 1 or more, against the
/// clock. Each run starts with fresh variables, so all give the same outputs.
TimedRun timedRun(const Model& model, const EntryPoint& entry, const std::vector<Array>& inputs,
                  std::int64_t repeats, const RunOptions& options = {});

} // namespace circlet
