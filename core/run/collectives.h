// Runs a distributed model: one model for each rank, together in this process.
#pragma once

#include "core/run/interpreter.h"

namespace [[gnu::visibility("default")]] circlet {

struct RankRun {
    Model model;
    /// For its subgraph 0.
    std::vector<Array> inputs;
};

/// One result for each rank. Collectives block until their partners come, sends too. If the ranks
/// disagree about one, or all wait for each other, it throws an `Error` that says where each stands.
/// The memory limit holds for each rank, and an observer is called on each rank's own thread.
std::vector<RunResult> runRanks(const std::vector<RankRun>& ranks, const RunOptions& options = {});

} // namespace circlet
